import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { IDENTITY } from '../support/git.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';
import { createRepository, createWitness, pathsIn, serveGit, serveRepository } from './fixture.js';

test('reviewing the changes and committing them takes two calls, with a new file too', async () => {
  const { root, git, write } = createRepository({ 'a.txt': 'old\n' });
  write({ 'a.txt': 'changed\n', 'docs/new.md': 'brand new\n' });
  const env = { HOME: scratch({ '.gitconfig': IDENTITY }) };
  const { call } = await startServer([`app=${root}`, '--write', '--git'], { env });

  const review = await call('inspect_git', { workdir: 'app', view: 'diff' });
  expect(review.patch).toMatch(/\+changed\n.*\+brand new\n/s);
  const paths = pathsIn(review);
  const made = await call('commit_changes', {
    workdir: 'app',
    paths,
    message: '--amend é\r\n\r\nWhy',
  });

  expect(made).toEqual({
    workdir: 'app',
    repository: '',
    commit: git('rev-parse', 'main').trim(),
    branch: 'main',
    author: 'Tester <tester@example.com>',
    files: review.files,
  });
  expect(git('show', '--format=%cn: %B')).toBe(`Tester: --amend é\n\nWhy\n\n\n${review.patch}`);
  expect(git('reflog', '-1')).toContain('commit: --amend é');
  expect(git('status', '--porcelain')).toBe('');
});

test('only the named paths are committed, and the rest of the index stays', async () => {
  const w = await serveRepository({ '*': '1', other: '1', same: '1', 'was/folder': '1' });
  w.write({ other: 'staged', '*': 'staged too' });
  w.git('add', '--all');
  rmSync(w.at('was'), { recursive: true });
  w.write({ other: 'edited', '*': '2', was: 'a file', 'src/a': '1', 'src/.env': 'secret' });

  const made = await w.commit('*', 'same', 'was', 'src');
  expect(pathsIn(made)).toEqual(['*', 'src/a', 'was', 'was/folder']);
  expect(w.git('status', '--porcelain')).toBe('MM other\n?? src/.env\n');
  expect(w.git('show', ':other')).toBe('staged');
  const notes = made.notes.join();
  expect(notes).toMatch(/filters hide were not committed: 1.*not in the commit.*: same\./);
  expect(w.git('show', /\((\w{40})\)/.exec(notes)![1]!)).toBe('staged too');
});

test('a bad path commits nothing', async () => {
  const w = await serveRepository({ a: '1', same: '1', '.gitignore': 'out' });
  w.write({ a: '2', out: '1', 'key.pem': '1' });
  expect((await w.refuse('a', 'typo')).code).toBe('PATH_NOT_FOUND');
  expect((await w.refuse('a', 'key.pem')).code).toBe('DENIED_PATH');
  expect((await w.refuse('a', '../a')).code).toBe('PATH_OUTSIDE_WORKDIR');
  expect((await w.refuse('same', 'out')).code).toBe('NOTHING_TO_COMMIT');
  expect(await w.code('commit_changes', { paths: ['a'], message: ' ' })).toBe('INVALID_REQUEST');
  const readOnly = await serveGit(w.root, { readOnly: true });
  expect((await readOnly.refuse('a')).code).toBe('WORKDIR_READ_ONLY');
  expect(w.git('status', '--porcelain')).toBe(' M a\n?? key.pem\n');
});

test('the first commit, one on a detached HEAD, and two at once', async () => {
  const w = await serveRepository();
  w.write({ a: '1', b: '1', c: '1' });
  expect(await w.commit('a')).toMatchObject({ branch: 'main' });
  w.git('switch', '--detach');
  const [made] = await Promise.all([w.commit('b'), w.commit('c')]);
  expect(made).toMatchObject({ branch: null, notes: [expect.stringContaining('on no branch')] });
  expect(w.git('rev-list', '--count', 'HEAD')).toBe('3\n');
  expect(w.git('rev-list', '--count', 'main')).toBe('1\n');
});

test('a merge in progress is shown without its filtered files, and refuses a commit', async () => {
  const w = await serveRepository({ a: '1\n', 'b.pem': '2\n' });
  w.git('branch', 'topic');
  w.commitAll('Ours', { a: 'ours\n', 'b.pem': 'our secret\n' });
  w.git('switch', 'topic');
  w.commitAll('Theirs', { a: 'theirs\n', 'b.pem': 'their secret\n' });
  expect(() => w.git('merge', 'main')).toThrow('merge');

  expect(await w.inspect('status')).toMatchObject({
    in_progress: 'merge',
    files: [{ path: 'a', unstaged: 'conflict' }],
    filtered: 1,
  });
  const diffs = [await w.inspect('diff'), await w.inspect('diff', { staged: true })];
  expect(diffs[0].patch).toContain('+<<<<<<<');
  expect(JSON.stringify(diffs)).not.toMatch(/pem|secret/);
  expect((await w.refuse('a')).code).toBe('GIT_OPERATION_IN_PROGRESS');
});

test.each([
  ['index.lock', ' M a\n', /index\.lock.*stale/],
  ['refs/heads/main.lock', 'M  a\n', /staged, but not committed/],
])('a stale %s is named and left alone', async (lock, status, advice) => {
  const w = await serveRepository({ a: '1' });
  w.write({ a: '2', [`.git/${lock}`]: '' });
  expect(pathsIn(await w.inspect('diff'))).toEqual(['a']);
  expect(await w.refuse('a')).toMatchObject({
    code: 'GIT_BUSY',
    text: expect.stringMatching(advice),
  });
  expect(existsSync(w.at(`.git/${lock}`))).toBe(true);
  expect(w.git('status', '--porcelain')).toBe(status);
});

test("the identity is the one that the user's git would take, and is never made up", async () => {
  const w = await serveRepository({ a: '1' });
  w.write({ a: '2', b: '1' });
  writeFiles(w.home, { '.gitconfig': '' });
  expect((await w.refuse('a')).code).toBe('GIT_IDENTITY_MISSING');

  const gitconfig = `${IDENTITY}[includeIf "gitdir:${w.root}/"]\npath = work`;
  writeFiles(w.home, { '.gitconfig': gitconfig, work: '[user]\nemail = work@example.com' });
  expect((await w.commit('a')).author).toBe('Tester <work@example.com>');
  w.git('config', 'user.name', 'Tést "T" er');
  expect((await w.commit('b')).author).toBe('Tést "T" er <work@example.com>');
});

test("line endings and ignore rules follow the user's config and the attributes", async () => {
  const w = await serveRepository({ a: '1\n', '.gitattributes': '*.bat -text\n' });
  const gitconfig = `${IDENTITY}[core]\nautocrlf\nexcludesFile = ~/ignore`;
  writeFiles(w.home, { '.gitconfig': gitconfig, ignore: '*.swp' });
  w.write({ a: '1\r\n2\r\n', 'b.bat': '1\r\n', 'a.swp': '' });
  expect((await w.inspect('diff')).patch).toContain('\n 1\n+2\n');
  expect(pathsIn(await w.commit('.'))).toEqual(['a', 'b.bat']);
  expect(w.git('show', 'HEAD:a', 'HEAD:b.bat')).toBe('1\n2\n1\r\n');
  expect(w.text('a')).toBe('1\r\n2\r\n');
});

test('a linked work tree inside the workdir commits to its own branch', async () => {
  const root = scratch();
  const { git } = createRepository({ a: '1' }, join(root, 'main'));
  git('worktree', 'add', '../topic');
  writeFiles(root, { 'topic/a': '2' });
  const w = await serveGit(root);
  await w.call('commit_changes', { path: 'topic', paths: ['topic/a'], message: 'Change' });
  expect(git('show', 'main:a', 'topic:a')).toBe('12');
});

test('a sparse checkout with a split index keeps the files that are not checked out', async () => {
  const w = await serveRepository({ 'in/a': '1', 'out/b': '1' });
  w.git('sparse-checkout', 'set', 'in');
  w.git('update-index', '--split-index');
  w.write({ 'in/a': '2' });
  expect(pathsIn(await w.inspect('diff'))).toEqual(['in/a']);
  expect(pathsIn(await w.commit('.'))).toEqual(['in/a']);
  expect(w.git('status', '--porcelain')).toBe('');

  w.write({ 'out/b': '2' });
  expect(pathsIn(await w.inspect('diff'))).toEqual(['out/b']);
  expect(pathsIn(await w.commit('.'))).toEqual(['out/b']);
  expect(w.git('status', '--porcelain')).toBe('');
});

test("the repository's own includes and excludes apply, and a filter with no driver is none", async () => {
  const w = await serveRepository({ a: '1', '.gitattributes': 'a filter=absent' });
  const optional = '[core]\nexcludesFile = :(optional)~/ignore\nexcludesFile = :(optional)~/absent';
  writeFiles(w.home, { '.gitconfig': IDENTITY + optional, ignore: '*.swp' });
  w.write({ a: '2', 'a.swp': '', 'a.log': '' });
  expect(pathsIn(await w.inspect('status'))).toEqual(['a', 'a.log']);

  w.write({ '.git/work': '[user]\nname = At Work', '.git/ignore': '*.log\n*.swp' });
  w.git('config', 'include.path', 'work');
  w.git('config', 'core.excludesFile', '.git/ignore');
  expect(await w.commit('.')).toMatchObject({
    author: 'At Work <tester@example.com>',
    files: [{ path: 'a' }],
  });
});

test('a commit can start a branch, and one that is refused starts none', async () => {
  const w = await serveRepository({ a: '1' });
  w.git('branch', 'taken');
  w.write({ a: '2' });
  const change = { paths: ['a'], message: 'Change' };
  for (const branch of ['taken', 'taken/below', '-f', 'a b', 'HEAD', '@{-1}', 'a..b']) {
    expect(await w.code('commit_changes', { ...change, branch }), branch).toBe('INVALID_REQUEST');
  }
  w.git('config', 'commit.gpgSign', 'true');
  writeFiles(w.home, { '.gitconfig': `${IDENTITY}[gpg]\nprogram = false` });
  expect(await w.code('commit_changes', { ...change, branch: 'fix' })).toBe('GIT_SIGNING_FAILED');
  expect(w.git('branch') + w.git('status', '--porcelain')).toBe('* main\n  taken\n M a\n');

  w.git('config', 'commit.gpgSign', 'false');
  expect(await w.call('commit_changes', { ...change, branch: 'fix/é' })).toMatchObject({
    branch: 'fix/é',
  });
  w.write({ a: '3' });
  await w.call('commit_changes', { ...change, branch: 'fix/é' });
  expect(w.git('show', 'main:a', 'fix/é~:a', 'HEAD:a')).toBe('123');
  expect(w.git('rev-parse', '--abbrev-ref', '@{-1}')).toBe('main\n');
});

test("a commit is signed with the user's key, and never by the repository's program", async () => {
  const w = await serveRepository({ a: '1' });
  const { program, hasRun } = createWitness();
  const key = join(w.home, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const signing = '[user]\nsigningKey = ~/key\n[gpg]\nformat = ssh\n[commit]\ngpgSign = true';
  const signers = `tester@example.com ${readFileSync(`${key}.pub`, 'utf8')}`;
  writeFiles(w.home, { '.gitconfig': IDENTITY + signing, signers });
  w.git('config', 'gpg.ssh.program', program);
  w.write({ a: '2' });
  await w.commit('a');
  expect(hasRun()).toBe(false);
  w.git('config', '--unset', 'gpg.ssh.program');
  w.git('config', 'gpg.ssh.allowedSignersFile', join(w.home, 'signers'));
  expect(w.git('log', '-1', '--format=%G?')).toBe('G\n');

  execFileSync('ssh-keygen', ['-q', '-p', '-P', '', '-N', 'a made-up phrase', '-f', key]);
  w.write({ a: '3' });
  expect((await w.refuse('a')).code).toBe('GIT_SIGNING_FAILED');
});
