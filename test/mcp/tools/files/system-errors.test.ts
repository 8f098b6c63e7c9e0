import { chmodSync, chownSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { refusingOpenat2 } from '../../../support/refuse-openat2.js';
import { scratch } from '../../../support/scratch.js';
import { serveWorkdir, startWorkdirServer } from '../../../support/served-workdir.js';
import { MAIN } from '../../../support/server-process.js';

const IS_ROOT = process.getuid?.() === 0;
const NOBODY = 65_534;

/**
 * Root passes every permission check, so under root the server becomes nobody. If nobody may not
 * read this checkout it stays root but loses every capability, and so meets the same checks.
 */
function startUnprivileged(root: string) {
  if (!IS_ROOT) return startWorkdirServer(root);
  const asNobody = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
  const check = ['test', '-r', MAIN, '-a', '-x', process.execPath];
  if (execaSync('setpriv', [...asNobody, ...check], { reject: false }).failed) {
    return startWorkdirServer(root, {
      launcher: ['setpriv', '--bounding-set=-all', '--inh-caps=-all'],
    });
  }
  execaSync('chown', ['-R', `${NOBODY}:${NOBODY}`, root]);
  const drop = `process.setgroups([]);process.setgid(${NOBODY});process.setuid(${NOBODY})`;
  return startWorkdirServer(root, { nodeArgs: ['--import', `data:text/javascript,${drop}`] });
}

test('what the server may not read is counted or refused, and the rest is served', async () => {
  const paths = ['ok/a.md', 'shut/b.md', 'shut.md', '.hidden/c.md', 'k.pem', 'fixed/a'];
  const root = scratch(Object.fromEntries(paths.map((path) => [path, 'hit'])));
  for (const path of ['shut', 'shut.md', '.hidden', 'k.pem']) chmodSync(join(root, path), 0);
  chmodSync(join(root, 'fixed'), 0o555);
  onTestFinished(() => void execaSync('chmod', ['-R', 'u+rwx', root]));
  const w = await startUnprivileged(root);

  const found = { matches: [{ path: 'ok/a.md' }, { path: 'shut.md' }], skipped: 1 };
  expect(await w.call('find_files', { pattern: '*.md' })).toMatchObject(found);
  expect(await w.call('find_files', { pattern: '*.md', include_ignored: false })).toMatchObject(
    found,
  );
  expect(await w.call('search_text', { query: 'hit' })).toMatchObject({
    matches: [{ path: 'fixed/a' }, { path: 'ok/a.md' }],
    skipped: 2,
    passed_over: [{ reason: 'unreadable', count: 2 }],
  });

  const refused: [string, object][] = [
    ['list_directory', { path: 'shut' }],
    ['find_files', { path: 'shut', pattern: '*' }],
    ['search_text', { path: 'shut', query: 'hit' }],
    ['stat_file', { path: 'shut/b.md' }],
    ['read_text_file', { path: 'shut.md' }],
    ['delete_file', { path: 'shut.md', expected_revision: await w.revisionOf('shut.md') }],
    ['create_text_file', { path: 'fixed/b', content: '' }],
    ['edit_text_file', await w.editing('fixed/a', 'hit', 'x')],
  ];
  for (const [tool, args] of refused) {
    expect([tool, await w.code(tool, { ...args })]).toEqual([tool, 'ACCESS_DENIED']);
  }
  const { text } = await w.fail('move_path', { path: 'fixed/a', destination: 'ok/b' });
  expect(text).toMatch(/ACCESS_DENIED: w:fixed is a directory in which/);
});

// Only root can make a file that belongs to somebody else.
test.runIf(IS_ROOT)("another user's file keeps its owner, or is left alone", async () => {
  const root = scratch({ shared: 'x', theirs: 'x' });
  const nobody = await startUnprivileged(root);
  for (const [path, mode] of [
    ['shared', 0o666],
    ['theirs', 0o644],
  ] as const) {
    chownSync(nobody.at(path), 1234, 5678);
    chmodSync(nobody.at(path), mode);
  }
  const refusal = async (path: string) =>
    nobody.code('edit_text_file', await nobody.editing(path, 'x', 'y'));
  expect(await refusal('shared')).toBe('METADATA_PRESERVATION_FAILED');
  expect(await refusal('theirs')).toBe('ACCESS_DENIED');
  expect([nobody.names(), nobody.text('shared')]).toEqual([['shared', 'theirs'], 'x']);

  const asRoot = await serveWorkdir({}, { root });
  await asRoot.call('edit_text_file', await asRoot.editing('theirs', 'x', 'y'));
  expect(statSync(asRoot.at('theirs'))).toMatchObject({ uid: 1234, gid: 5678 });
});

test('a write that fails half-way leaves the old bytes, and a lack of descriptors passes', async () => {
  const content = 'y'.repeat(100_000);
  const w = await startWorkdirServer(scratch({ a: 'x', big: content }));
  const limit = (setting: string) => execaSync('prlimit', [`--pid=${w.pid}`, setting]);
  const edit = await w.editing('a', 'x', content);

  limit('--fsize=50000:');
  expect(await w.code('edit_text_file', edit)).toBe('MUTATION_IO_ERROR');
  expect(await w.code('create_text_file', { path: 'b', content })).toBe('MUTATION_IO_ERROR');
  expect(await w.code('copy_file', { path: 'big', destination: 'b' })).toBe('MUTATION_IO_ERROR');
  expect([w.names(), w.text('a')]).toEqual([['a', 'big'], 'x']);

  limit('--nofile=3:');
  expect(await w.code('read_text_file', { path: 'a' })).toBe('RESOURCE_EXHAUSTED');
  limit('--nofile=256:');
  expect(await w.revisionOf('a')).toBe(edit.expected_revision);
});

test('where openat2 is forbidden the answers are the same, and no descriptor is left open', async () => {
  const w = await startWorkdirServer(scratch({ 'd/a': 'x' }), {
    nodeArgs: refusingOpenat2('EPERM'),
  });
  symlinkSync('d', w.at('link'));
  async function exercise() {
    expect((await w.call('stat_file', { path: 'link' })).type).toBe('symlink');
    expect((await w.call('read_text_file', { path: 'link/a' })).real_path).toBe('d/a');
    expect(await w.code('create_directory', { path: 'link/b' })).toBe('SYMLINK_NOT_ALLOWED');
    expect(await w.code('stat_file', { path: 'd/a/b' })).toBe('NOT_A_DIRECTORY');
    expect(await w.code('read_text_file', { path: 'd/gone' })).toBe('PATH_NOT_FOUND');
    expect(await w.code('read_text_file', { path: 'd' })).toBe('NOT_A_FILE');
    expect(await w.code('edit_text_file', await w.editing('d/a', 'y', 'x'))).toBe('EDIT_CONFLICT');
    await w.call('edit_text_file', await w.editing('d/a', 'x', 'x'));
    expect((await w.call('search_text', { query: 'x' })).returned).toBe(1);
    expect((await w.call('find_files', { pattern: 'a' })).returned).toBe(1);
    return readdirSync(`/proc/${w.pid}/fd`).length;
  }
  expect(await exercise()).toBe(await exercise());
});
