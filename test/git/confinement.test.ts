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
    [commit]\ngpgSign\n[log]\nshowSignature\n[alias]\nstatus = !${program}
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
  const made = await w.commit('a');
  expect(made.author).toBe('Tester <tester@example.com>');
  expect(made.skipped_hooks).toEqual(hooks.toSpliced(1, 0, 'commit-msg'));
  expect(made.notes.join()).toMatch(/\(include\).*did not run.*not signed/);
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
  expect(replies.map(({ filtered }) => filtered)).toEqual([2, 2, undefined, 2, 3, 1, 1, 2, 4]);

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

test('a repository above the workdir is not used', async () => {
  const { root } = createRepository({ 'inner/a': '1', outer: 'secret' });
  const w = await serveGit(join(root, 'inner'));
  expect(await w.code('inspect_git', { view: 'show' })).toBe('NOT_A_REPOSITORY');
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
