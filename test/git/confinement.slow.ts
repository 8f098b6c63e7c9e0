import { copyFileSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { IDENTITY } from '../support/git.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { createRepository, createWitness, pathsIn, serveGit, serveRepository } from './fixture.js';

const VIEWS = ['status', 'diff', 'log', 'show'];

test("no program runs that the repository's config, the user's or an include names", async () => {
  const w = await serveRepository({ a: '1\n', 'b.big': '1\n' });
  const { program, hasRun } = createWitness();
  const programs = `[core]\nfsmonitor = ${program}\npager = ${program}\neditor = ${program}
    [diff]\nexternal = ${program}\n[diff "x"]\ntextconv = ${program}\ncommand = ${program}
    [filter "x"]\nclean = ${program}\nprocess = ${program}\n[gpg]\nprogram = ${program}
    [log]\nshowSignature\n[alias]\nstatus = !${program}
    [hook "x"]\nevent = commit-msg\ncommand = ${program}\n`;
  writeFiles(w.home, {
    '.gitconfig': IDENTITY + programs,
    more: `${programs}[user]\nname = Other`,
  });
  w.write({
    '.git/config': `${programs}[include]\npath = ${w.home}/more`,
    '.gitattributes': '* diff=x\n*.big filter=x',
    a: '2\n',
    'b.big': '2\n',
  });
  mkdirSync(w.at('.git/hooks'));
  const hooks = ['pre-commit', 'post-index-change', 'reference-transaction'];
  for (const hook of hooks) symlinkSync(program, w.at(`.git/hooks/${hook}`));
  copyFileSync(program, w.at('git'));
  vi.stubEnv('PATH', `.:${w.root}:${process.env.PATH}`);
  vi.stubEnv('GIT_EXTERNAL_DIFF', program);

  for (const view of VIEWS) await w.inspect(view);
  expect((await w.inspect('diff')).notes.join()).toMatch(/only seem changed: b\.big/);
  expect((await w.refuse('a', 'b.big')).code).toBe('GIT_FILTER_REQUIRED');
  expect((await w.refuse('a')).code).toBe('GIT_HOOK_REQUIRED');
  const change = { paths: ['a'], message: 'Change', branch: 'topic', no_verify: true };
  const made = await w.call('commit_changes', change);
  expect(made.author).toBe('Other <tester@example.com>');
  expect(made.skipped_hooks).toEqual(hooks.toSpliced(1, 0, 'commit-msg'));
  await w.call('checkout_git', { ref: 'main' });
  await w.call('checkout_git', { ref: 'topic', paths: ['a'] });
  expect(await w.code('checkout_git', { paths: ['b.big'] })).toBe('GIT_FILTER_REQUIRED');
  expect(hasRun()).toBe(false);

  vi.unstubAllEnvs();
  expect(() => w.git('commit', '--allow-empty', '--message', 'Mine')).toThrow('commit');
  expect(hasRun()).toBe(true);
});

test('a submodule is named but not entered, and can be inspected by its path', async () => {
  const w = await serveRepository({ a: '1' });
  const { program, hasRun } = createWitness();
  const library = createRepository({ b: '1' }).root;
  w.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library, 'sub');
  w.commitAll('Add a submodule');
  w.git('-C', 'sub', 'config', 'core.fsmonitor', program);
  w.write({ a: '2', 'sub/b': '2', '.gitmodules': `${w.text('.gitmodules')}ignore = none\n` });

  expect((await w.inspect('diff')).notes.join()).toContain('not looked into: sub');
  expect(pathsIn(await w.inspect('show'))).toEqual(['sub']);
  expect(pathsIn(await w.inspect('status', { path: 'sub' }))).toEqual(['sub/b']);
  expect(pathsIn(await w.commit('.'))).toEqual(['a']);
  expect(hasRun()).toBe(false);
});

test('a partial clone fetches nothing', async () => {
  const w = await serveRepository({ a: '1\n' });
  const { program, hasRun } = createWitness();
  const blob = w.git('rev-parse', 'HEAD:a').trim();
  rmSync(w.at(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`));
  const remote = `[remote "origin"]\npromisor\nurl = ${scratch()}\nuploadpack = ${program}`;
  w.write({ '.git/config': remote });
  expect((await w.fail('inspect_git', { view: 'show' })).text).toContain('partial clone');
  expect(hasRun()).toBe(false);
});

test('no view, ref, rename or old revision shows a filtered name or its content', async () => {
  const secret = 'secret one\nsecret two\nsecret three\n';
  const w = await serveRepository({
    a: '1\n',
    old: secret,
    '.env': 'secret\n',
    'x/id_rsa': 'secret!',
  });
  w.git('mv', 'old', 'moved.pem');
  rmSync(w.at('x'), { recursive: true });
  w.commitAll('Second', { x: 'a file now\n' });
  w.write({ a: '2\n', '.env': `secret\rdiff --git a/a b/a\nsecret\n`, 'new.key': 'secret' });

  const replies = await Promise.all([
    ...VIEWS.map((view) => w.inspect(view)),
    w.inspect('show', { ref: 'HEAD~' }),
    w.inspect('show', { path: 'old' }),
    w.inspect('show', { path: 'x' }),
    w.inspect('diff', { ref: 'HEAD..HEAD~' }),
    w.inspect('diff', { ref: 'HEAD~' }),
  ]);
  expect(JSON.stringify(replies)).not.toMatch(/secret|\.env|\.pem|\.key|id_rsa/);
  expect(replies.map(({ filtered }) => filtered)).toEqual([2, 2, undefined, 2, 3, 1, 1, 2, 5]);

  const ids = w.git('rev-parse', 'HEAD:.env', 'HEAD~:x').trim().split('\n');
  for (const ref of [...ids, 'HEAD:.env', ':.env', '--output=made', `${ids[1]}..HEAD`, '@{9}']) {
    expect(await w.code('inspect_git', { view: 'diff', ref })).toBe('GIT_REF_NOT_FOUND');
  }
  expect(await w.code('inspect_git', { view: 'log', path: 'moved.pem' })).toBe('DENIED_PATH');
});

test('core.worktree and a symbolic link lead nowhere', async () => {
  const outside = scratch({ a: 'secret', 'dir/b': 'secret' });
  const w = await serveRepository({ a: '1', 'dir/b': '1' });
  w.git('config', 'core.worktree', outside);
  rmSync(w.at('dir'), { recursive: true });
  symlinkSync(join(outside, 'dir'), w.at('dir'));
  const diff = await w.inspect('diff');
  expect(pathsIn(diff)).toEqual(['dir', 'dir/b']);
  expect(diff.patch).not.toContain('secret');
});

test.each([
  ['untracked', {}, ''],
  ['ignored', { '.gitignore': '.env' }, ''],
  ['ignored and edited', { '.gitignore': '.env' }, 'one more line\n'],
])('content that was moved to a filtered file (%s) stays filtered', async (_, more, added) => {
  const secret = Array.from({ length: 9 }, (_, n) => `secret ${n}\n`).join('');
  const w = await serveRepository({ 'config.txt': secret, ...more });
  rmSync(w.at('config.txt'));
  w.write({ '.env': secret + added });

  const [diff, show] = [await w.inspect('diff'), await w.inspect('show')];
  expect(JSON.stringify([diff, show])).not.toMatch(/secret|\.env/);
  expect(diff.files).toEqual([{ path: 'config.txt', change: 'deleted' }]);
  expect(await w.code('inspect_git', { view: 'file', path: 'config.txt' })).toBe('DENIED_PATH');
  expect(await w.code('checkout_git', { paths: ['config.txt'] })).toBe('DENIED_PATH');
  expect((await w.commit('.')).files).toEqual(diff.files);
});

test('a file that takes the place of a filtered one is in the diff, as it is in the commit', async () => {
  const rules = Array.from({ length: 9 }, (_, n) => `rule ${n}\n`).join('');
  const w = await serveRepository({ '.eslintrc.json': `${rules}secret\n` });
  rmSync(w.at('.eslintrc.json'));
  w.write({ 'eslint.config.js': rules });
  const diff = await w.inspect('diff');
  expect(diff).toMatchObject({
    files: [{ path: 'eslint.config.js', change: 'added' }],
    filtered: 1,
  });
  await w.commit('.');
  expect(w.git('show', '--format=')).toBe(diff.patch);
});

test('a package of a larger repository works, and shows nothing of the rest', async () => {
  const { root, git, write, commitAll } = createRepository({
    'é/app/a': '1\n',
    'é/app/b': 'b\n',
    'é/app2/a': 'secret 1\n',
  });
  git('switch', '--create', 'other');
  commitAll('The secret plan', { 'é/app2/a': 'secret 2\n' });
  write({ 'é/app/a': '2\n', 'é/app2/a': 'secret 3\n', secret: 'secret 4\n' });
  git('add', 'secret');
  git('mv', 'é/app/b', 'é/app/c');
  const w = await serveGit(join(root, 'é/app'));

  const replies = await Promise.all([
    ...VIEWS.map((view) => w.inspect(view)),
    w.inspect('show', { ref: 'main' }),
    w.inspect('diff', { ref: 'main..other' }),
    w.inspect('diff', { staged: true }),
    w.inspect('file', { path: 'a' }),
    w.fail('checkout_git', { ref: 'main' }),
  ]);
  expect(JSON.stringify(replies)).not.toMatch(/secret|app|é|filtered":/);
  expect(replies[1].patch).toBe(git('diff', 'HEAD', '--relative=é/app/'));
  expect(replies[2].commits).toMatchObject([{ message: 'First' }]);
  expect(await w.code('inspect_git', { view: 'log', ref: 'HEAD^{/secret}' })).toBe(
    'GIT_REF_NOT_FOUND',
  );
  expect(pathsIn(await w.commit('.'))).toEqual(['a', 'b', 'c']);
  await w.call('checkout_git', { ref: 'main', paths: ['.'] });
  expect(git('status', '--porcelain', '-z', '--no-renames').split('\0')).toEqual([
    'A  secret',
    'M  é/app/a',
    'A  é/app/b',
    ' M é/app2/a',
    '',
  ]);
});

test('a linked work tree is served by itself, and keeps off the branch of another', async () => {
  const { git } = createRepository({ a: '1' });
  const root = join(scratch(), 'topic');
  git('worktree', 'add', root);
  git('branch', 'free');
  writeFiles(root, { a: '2' });
  const w = await serveGit(root);
  expect(await w.commit('a')).toMatchObject({ branch: 'topic' });
  expect(git('show', 'main:a', 'topic:a')).toBe('12');
  expect(await w.code('checkout_git', { ref: 'main' })).toBe('GIT_CHECKOUT_CONFLICT');
  expect(await w.call('checkout_git', { ref: 'free' })).toMatchObject({ files: ['a'] });
});

test('history that lies elsewhere is refused', async () => {
  const outside = join(createRepository({ a: 'secret' }).root, '.git');
  const root = scratch({
    'file/.git': `gitdir: ${outside}`,
    'denied/.git': 'gitdir: ../private/.git',
  });
  const made = ['private', 'alternates', 'common', 'objects', 'packed'];
  for (const name of made) createRepository({}, join(root, name));
  writeFiles(root, {
    'alternates/.git/objects/info/alternates': `${outside}/objects`,
    'common/.git/commondir': outside,
    'link/a': '',
  });
  renameSync(join(root, 'objects/.git/objects'), join(root, 'unused'));
  symlinkSync(`${outside}/objects`, join(root, 'objects/.git/objects'));
  symlinkSync(`${outside}/config`, join(root, 'packed/.git/objects/pack/a.pack'));
  symlinkSync(outside, join(root, 'link/.git'));

  const w = await serveGit(root, { filters: { extra_deny_globs: ['private'] } });
  for (const path of ['file', 'denied', 'link', ...made.slice(1)]) {
    expect(await w.code('inspect_git', { view: 'show', path })).toBe('REPOSITORY_NOT_CONFINED');
  }
});

test("a .git file does not get round the filters of the history's own folder", async () => {
  const root = scratch({ 'other/.git': 'gitdir: ../app/.git\r\n' });
  createRepository({ a: '1', 'keys/b': 'secret' }, join(root, 'app'));
  const w = await serveGit(root, { filters: { extra_deny_globs: ['app/keys'] } });
  expect(pathsIn(await w.inspect('show', { path: 'other' }))).toEqual(['other/a']);
});
