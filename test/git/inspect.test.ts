import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratch } from '../support/scratch.js';
import { createRepository, pathsIn, serveGit, serveRepository } from './fixture.js';

test('status and diff tell the index from the work tree, and leave the index as it was', async () => {
  const w = await serveRepository({ a: '1\n', b: '1\n', gone: 'x\n', '.gitignore': 'out\n' });
  w.write({ a: 'staged\n' });
  w.git('add', 'a');
  w.write({ b: 'unstaged\n', 'src/new': 'new\n', empty: '', out: 'ignored' });
  rmSync(w.at('gone'));
  const index = w.bytes('.git/index');

  expect(await w.inspect('status')).toEqual({
    workdir: 'w',
    repository: '',
    branch: 'main',
    head: w.git('rev-parse', 'HEAD').trim(),
    files: [
      { path: 'a', staged: 'modified' },
      { path: 'b', unstaged: 'modified' },
      { path: 'gone', unstaged: 'deleted' },
      { path: 'empty', unstaged: 'untracked' },
      { path: 'src/new', unstaged: 'untracked' },
    ],
  });
  expect((await w.inspect('diff', { staged: true })).patch).toBe(w.git('diff', '--cached'));
  expect(pathsIn(await w.inspect('diff', { path: 'src' }))).toEqual(['src/new']);
  const { patch } = await w.inspect('diff');
  expect(w.bytes('.git/index')).toEqual(index);
  w.git('add', '--all');
  expect(patch).toBe(w.git('diff', '--cached'));
});

test('log, show and ranges agree with git', async () => {
  const w = await serveRepository({ a: 'one\ntwo\nthree\n', b: '1\n' });
  w.git('switch', '--create', 'topic', '--track', 'main');
  w.git('mv', 'a', 'c');
  w.commitAll('Rename\n\nThe reason.');
  w.commitAll('Edit', { b: '2\n' });
  const subjects = async (args: object) =>
    (await w.inspect('log', args)).commits.map(({ message }) => message);

  expect(await subjects({})).toEqual(['Edit', 'Rename', 'First']);
  expect(await subjects({ ref: 'main..' })).toEqual(['Edit', 'Rename']);
  expect(await subjects({ path: 'b' })).toEqual(['Edit', 'First']);
  expect(await w.inspect('show', { ref: 'HEAD~' })).toMatchObject({
    commits: [{ message: 'Rename\n\nThe reason.', author: 'Setup <setup@example.com>' }],
    files: [{ path: 'c', change: 'renamed', from: 'a' }],
  });
  const between = await w.inspect('diff', { ref: 'main...topic' });
  expect(between.patch).toBe(w.git('diff', 'main...topic'));
  expect(await w.inspect('status')).toMatchObject({ upstream: 'main', ahead: 2, behind: 0 });
  expect((await w.inspect('log', { path: 'typo' })).notes).toEqual([expect.stringMatching(/typo/)]);
});

test('a long patch and a long log come in pages that add up', async () => {
  const w = await serveRepository({ a: '' });
  w.write({ a: Array.from({ length: 9000 }, (_, n) => `line ${n}\n`).join('') });
  const pages: string[] = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await w.inspect('diff', { offset });
    expect(JSON.stringify(page).length).toBeLessThan(50_000);
    pages.push(page.patch);
    offset = page.next_offset;
  }
  expect(pages.length).toBeGreaterThan(1);
  expect(pages.join('')).toBe(w.git('diff'));

  for (let n = 0; n < 30; n++) w.git('commit', '--allow-empty', '--message', `${n}`);
  const { commits, next_offset } = await w.inspect('log');
  expect(commits).toHaveLength(30);
  expect((await w.inspect('log', { offset: next_offset })).commits).toMatchObject([
    { message: 'First' },
  ]);
});

test('odd names and content are shown, with a note on what is not exact', async () => {
  const w = await serveRepository();
  const names = ['--output=x', 'a "b"\\\t\n\x7f', 'with space', '日本'];
  w.write(Object.fromEntries(names.map((name) => [name, 'text\n'])));
  w.write({ long: `${'x'.repeat(9000)}\n`, zero: '\0' });
  writeFileSync(Buffer.from(`${w.root}/caf\xe9`, 'latin1'), 'caf\xe9\n', 'latin1');

  const diff = await w.inspect('diff');
  expect(diff).toMatchObject({ branch: 'main', head: null });
  expect(pathsIn(diff)).toEqual(expect.arrayContaining([...names, 'caf\uFFFDxE9']));
  expect(diff.patch.match(/^\+text$/gm)).toHaveLength(names.length);
  expect(diff.notes.join()).toMatch(/not UTF-8.*are cut.*Binary/);
  expect(await w.inspect('log')).toMatchObject({ head: null, commits: [] });

  await w.commit(...pathsIn(diff));
  expect(w.git('status', '--porcelain')).toBe('');
});

test('a repository below the root is found from a path in it, and has workdir paths', async () => {
  const root = scratch();
  const { write } = createRepository({ 'src/a': '1\n' }, join(root, 'é'), '--object-format=sha256');
  write({ 'src/a': '2\n', 'src/b': 'new\n' });
  const w = await serveGit(root);

  expect(await w.code('inspect_git')).toBe('NOT_A_REPOSITORY');
  const diff = await w.inspect('diff', { path: 'é/src' });
  expect(diff).toMatchObject({
    repository: 'é',
    files: [{ path: 'é/src/a' }, { path: 'é/src/b' }],
  });
  expect(diff.patch).toContain('+++ b/é/src/a\n');
  const args = { path: 'é', message: 'Change' };
  expect(await w.code('commit_changes', { ...args, paths: ['src/a'] })).toBe('INVALID_REQUEST');
  expect(await w.call('commit_changes', { ...args, paths: pathsIn(diff) })).toMatchObject({
    files: [{ path: 'é/src/a' }, { path: 'é/src/b' }],
  });
});

test('a machine without git gets an error that says so', async () => {
  const w = await serveRepository();
  vi.stubEnv('PATH', scratch());
  expect(await w.code('inspect_git')).toBe('GIT_UNAVAILABLE');
});

test('a folder whose name is not UTF-8 works as a path, or is refused for that reason', async () => {
  const w = await serveRepository({ 'old/a': 'one\n' });
  const rename = (from: string, to: string) =>
    renameSync(w.at(from), Buffer.concat([Buffer.from(w.at('/')), Buffer.from(to, 'latin1')]));
  rename('old', 'café');
  const path = 'caf\uFFFDxE9';
  expect(pathsIn(await w.inspect('status', { path }))).toEqual([`${path}/a`]);
  expect((await w.inspect('diff', { path })).patch).toContain('rename from old/a');
  expect(pathsIn(await w.commit(path))).toEqual([`${path}/a`]);
  expect(pathsIn(await w.inspect('show', { path }))).toEqual([`${path}/a`]);

  const refusal = /INVALID_WORKDIR_PATH: .*not UTF-8/;
  expect((await w.fail('inspect_git', { view: 'log', path })).text).toMatch(refusal);
  createRepository({ a: '' }, w.at('inner'));
  rename('inner', 'é');
  expect((await w.fail('inspect_git', { path: '\uFFFDxE9' })).text).toMatch(refusal);
});
