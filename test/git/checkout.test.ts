import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startSite } from '../sandbox/site.js';
import { gitIn } from '../support/git.js';
import { scratch } from '../support/scratch.js';
import { createRepository, hasReftable, serveGit, serveRepository } from './fixture.js';

test.each(['files', ...(hasReftable ? ['reftable'] : [])])(
  'a switch carries other edits along, and can be undone (%s)',
  async (format) => {
    const options = format === 'files' ? [] : [`--ref-format=${format}`];
    const { root, git, write, commitAll } = createRepository(
      { a: '1', 'old/b': '1', mine: '1' },
      scratch(),
      ...options,
    );
    git('switch', '--create', 'topic');
    git('rm', 'old/b');
    commitAll('Topic', { a: '2', 'new/c': '1' });
    git('switch', 'main');
    write({ mine: 'edited' });
    const w = await serveGit(root);
    const state = () => git('status', '--short', '--branch');

    const made = await w.call('checkout_git', { ref: 'topic' });
    expect(made).toMatchObject({ branch: 'topic', files: ['a', 'new/c', 'old/b'] });
    expect(state()).toBe('## topic\n M mine\n');
    expect(
      await w.call('undo_change', { workdir: undefined, change_id: made.change_id }),
    ).toMatchObject({ complete: true });
    expect(state()).toBe('## main\n M mine\n');
    expect(w.names()).toEqual(['.git', 'a', 'mine', 'old']);
    git('fsck');
  },
);

test('a switch that would lose or write what it must not changes nothing', async () => {
  const w = await serveRepository({ a: '1', '.gitignore': 'out' });
  for (const [branch, name] of [
    ['edits', 'a'],
    ['builds', 'out'],
    ['keys', 'a.pem'],
  ]) {
    w.git('switch', '--create', branch!, 'main');
    w.write({ [name!]: 'theirs' });
    w.git('add', '--force', name!);
    w.commitAll(branch!);
  }
  w.git('switch', 'main');
  w.write({ a: 'mine', out: 'mine' });
  const codeFor = (ref: string) => w.code('checkout_git', { ref });
  expect(await codeFor('edits')).toBe('GIT_CHECKOUT_CONFLICT');
  expect(await codeFor('builds')).toBe('GIT_CHECKOUT_CONFLICT');
  expect(await codeFor('keys')).toBe('DENIED_PATH');
  for (const ref of ['', 'typo', 'edits~', '--force', 'HEAD'])
    expect(await codeFor(ref)).toBe('GIT_REF_NOT_FOUND');
  expect([w.text('a'), w.text('out'), w.git('branch', '--show-current')]).toEqual([
    'mine',
    'mine',
    'main\n',
  ]);
});

test("a remote's branch becomes a local one that follows it", async () => {
  const origin = createRepository({ a: '1' });
  origin.git('branch', 'topic');
  const root = scratch();
  origin.git('clone', '.', root);
  const w = await serveGit(root);
  await w.call('checkout_git', { ref: 'topic' });
  expect(await w.inspect('status')).toMatchObject({ branch: 'topic', upstream: 'origin/topic' });
});

test('restoring brings back files but no filtered one, and the edits that it replaced can be had back', async () => {
  const w = await serveRepository({
    'src/a': '1',
    'src/gone': '1',
    'src/.env': 'secret',
    '*': '1',
    other: '1',
  });
  w.git('rm', 'src/gone');
  w.write({ 'src/a': 'edited', 'src/.env': 'mine', 'src/new': 'mine', '*': '2', other: '2' });
  const before = w.git('status', '--porcelain');

  const made = await w.call('checkout_git', { paths: ['src', '*'] });
  expect(made).toMatchObject({
    files: ['*', 'src/a', 'src/gone'],
    notes: [expect.stringContaining('not restored: 1')],
  });
  expect(w.git('status', '--porcelain')).toBe(' M other\n M src/.env\n?? src/new\n');
  expect(await w.call('checkout_git', { paths: ['src/a'] })).toMatchObject({
    branch: 'main',
    files: [],
    change_id: null,
  });
  await w.call('undo_change', { workdir: undefined, change_id: made.change_id });
  expect([w.git('status', '--porcelain'), w.text('src/a')]).toEqual([before, 'edited']);
});

test('restoring removes nothing that is in the way, and follows no link', async () => {
  const w = await serveRepository({ a: '1', 'dir/b': '1', c: '1' });
  const outside = scratch();
  for (const name of ['a', 'dir', 'c']) rmSync(w.at(name), { recursive: true });
  w.write({ 'a/.env': 'mine' });
  symlinkSync(outside, w.at('dir'));
  expect(await w.code('checkout_git', { paths: ['c', 'a'] })).toBe('GIT_CHECKOUT_CONFLICT');
  expect(await w.code('checkout_git', { paths: ['dir'] })).toBe('GIT_CHECKOUT_CONFLICT');
  expect(await w.code('checkout_git', { paths: ['c', 'typo'] })).toBe('PATH_NOT_FOUND');
  expect([w.text('a/.env'), existsSync(`${outside}/b`), existsSync(w.at('c'))]).toEqual([
    'mine',
    false,
    false,
  ]);
});

test('a partial clone that lacks the content is refused before any file is touched', async () => {
  const origin = createRepository({ a: 'old' });
  origin.git('branch', 'old');
  origin.commitAll('Second', { a: 'new' });
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const root = scratch();
  origin.git('clone', '--filter=blob:none', `file://${origin.root}`, root);
  const w = await serveGit(root);

  for (const args of [{ ref: 'old' }, { ref: 'HEAD~', paths: ['a'] }]) {
    expect((await w.fail('checkout_git', args)).text).toContain('partial clone');
    expect(gitIn(root)('status', '--short', '--branch')).toBe('## main...origin/main\n');
  }
});

test('a switch that needs a folder which the user may not write in changes nothing', async () => {
  const w = await startSite({
    user: 'an ordinary user',
    args: ['--git'],
    before: `git init -qb main; git add README; git commit -qm First; git branch old
      mkdir built; echo 1 > built/a; git add built; git commit -qm Second; chmod 555 built`,
  });
  expect((await w.fail('checkout_git', { workdir: 'app', ref: 'old' })).code).toBe('ACCESS_DENIED');
  expect(w.read('app/.git/HEAD')).toBe('ref: refs/heads/main\n');
  w.outside('chmod 755 built');
});
