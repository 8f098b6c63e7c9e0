import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratch } from '../support/scratch.js';
import { createRepository, hasReftable, pathsIn, serveGit, serveRepository } from './fixture.js';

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

  for (let n = 0; n < 10; n++) w.git('commit', '--allow-empty', '--message', `${n}`);
  const { commits, next_offset } = await w.inspect('log');
  expect(commits).toHaveLength(10);
  expect(await w.inspect('log', { limit: 2, offset: 1 })).toMatchObject({
    next_offset: 3,
    commits: commits.slice(1, 3),
  });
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

test('long names and a long message leave every page within what clients take, paging first', async () => {
  const w = await serveRepository({ a: '1' });
  const folder = Array.from({ length: 5 }, () => 'x'.repeat(200)).join('/');
  w.write(Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`${folder}/${n}`, `${n}\n`])));
  const pages = [await w.inspect('status'), await w.inspect('diff')];
  const made = await w.call('commit_changes', { paths: ['.'], message: 'Why\n'.repeat(9000) });
  pages.push(await w.inspect('show'));
  for (const page of pages) expect(Object.keys(page)[0]).toBe('next_offset');
  for (const reply of [...pages, made]) expect(JSON.stringify(reply).length).toBeLessThan(60_000);
});

test('a page that was made ahead is given once, and a new reading starts afresh', async () => {
  const w = await serveRepository({ a: '' });
  const page = async (offset: number) => pathsIn(await w.inspect('status', { offset, limit: 1 }));
  w.write({ b: '', c: '', d: '' });
  expect([await page(0), await page(1)]).toEqual([['b'], ['c']]);
  renameSync(w.at('d'), w.at('e'));
  expect([await page(0), await page(2)]).toEqual([['b'], ['e']]);
});

test('a file is shown as a commit has it, and the branches with their upstreams', async () => {
  const w = await serveRepository({ 'src/a': 'one\r\ntwo\nthree', zero: '\0' });
  w.git('switch', '--create', 'topic', '--track', 'main');
  w.commitAll('Second', { 'src/a': 'new\n' });
  w.git('update-ref', 'refs/remotes/origin/main', 'main');
  w.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/main');

  const old = { path: 'src/a', ref: 'main' };
  expect((await w.inspect('file', old)).content).toBe('one\r\ntwo\nthree');
  expect(await w.inspect('file', { ...old, offset: 1, limit: 1 })).toMatchObject({
    content: 'two\n',
    next_offset: 2,
  });
  const codes = ['', 'src', 'zero', 'typo'].map((path) =>
    w.code('inspect_git', { view: 'file', path }),
  );
  expect(await Promise.all(codes)).toEqual([
    'NOT_A_FILE',
    'NOT_A_FILE',
    'BINARY_FILE',
    'PATH_NOT_FOUND',
  ]);
  const { branches } = await w.inspect('branches');
  expect(branches).toHaveLength(3);
  expect(branches[2]).toMatchObject({ name: 'origin/main', remote: true });
  expect(branches.filter(({ current }) => current)).toMatchObject([
    { name: 'topic', upstream: 'main [ahead 1]', commit: w.git('rev-parse', 'HEAD').trim() },
  ]);
});

test.runIf(hasReftable)('a cherry-pick in a reftable is seen, and refuses a commit', async () => {
  const w = createRepository({ a: '1\n' }, scratch(), '--ref-format=reftable');
  w.git('branch', 'topic');
  w.commitAll('Ours', { a: 'ours\n' });
  w.git('switch', 'topic');
  w.commitAll('Theirs', { a: 'theirs\n' });
  expect(() => w.git('cherry-pick', 'main')).toThrow('cherry-pick');
  w.git('add', 'a');
  const served = await serveGit(w.root);
  expect((await served.inspect('status')).in_progress).toBe('cherry-pick');
  expect((await served.refuse('a')).code).toBe('GIT_OPERATION_IN_PROGRESS');
});
