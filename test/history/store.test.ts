import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { recordWrite } from '../../history/record-write.js';
import { hashOf } from '../../history/store/objects.js';
import { decodeTree, encodeTree } from '../../history/store/tree-format.js';
import { writeFiles } from '../support/scratch.js';
import { listed, setUp, WEEK_MS } from './fixture.js';

const unavailable = (cause: string) => ({
  code: 'SNAPSHOT_UNAVAILABLE',
  message: expect.stringContaining(cause),
});

const manyFiles = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`d${n % 10}/f${n}`, `file ${n}`]));

test('a stored tree keeps its format', () => {
  const details = { kind: 'directory', hash: 'h', skipped: 'cache', digest: 'd' };
  const flags = { isIgnored: true, isTouched: true };
  const stored = JSON.stringify([['a', 1, 2, 3, 4, 5, null, 7.5, 8.25, { ...details, ...flags }]]);
  const status = { mode: 1, uid: 2, gid: 3, inode: 4, size: 5 };
  const times = { bornAt: null, changedAt: 7.5, modifiedAt: 8.25 };
  const tree = decodeTree(Buffer.from(stored));
  expect([...tree]).toEqual([['a', { ...status, ...times, ...details, ...flags }]]);
  expect(encodeTree(tree).toString()).toBe(stored);
});

test('an abort stops a capture under way', async () => {
  const { capture, diff, holds } = setUp(manyFiles(300));
  const controller = new AbortController();
  const capturing = capture('task', 'before', controller.signal);
  controller.abort();
  await capturing;
  await expect(diff('task')).rejects.toMatchObject(unavailable('time limit'));
  expect(holds('file 299')).toBe(false);
});

test('a store that cannot be made fails no task and no write, and is named without a path', async () => {
  const { capture, history, workdir, settings } = setUp();
  writeFileSync(settings.dir, '');
  expect(await capture('task', 'before')).toEqual({
    coverage: 'unavailable',
    reason: 'This task has no diff and no undo: the history cannot be opened in the state folder.',
  });
  expect(
    await recordWrite(history(), workdir, { label: 'test', paths: ['a'] }, async () => 7),
  ).toEqual({
    result: 7,
    change_id: null,
    note: 'This cannot be undone, as the history cannot be opened in the state folder.',
  });
});

test('reading an empty history creates nothing', async () => {
  const { view, history, settings } = setUp();
  await history().tidy();
  expect([view('task'), existsSync(settings.dir)]).toEqual([undefined, false]);
});

test('a late snapshot is marked, and never replaces a real one', async () => {
  const { capture, task, diff, sh, reopen } = setUp({ a: 'a' });
  const finished = await task('touch one');
  await capture('died', 'before');
  sh('touch two');
  reopen();
  await expect(diff('died')).rejects.toMatchObject(unavailable('has not been taken'));
  for (const id of [finished, 'died']) await capture(id, 'late');

  const replies = [await diff(finished), await diff('died')];
  expect(replies.map(listed)).toEqual([['added one'], ['added two']]);
  expect(replies.map((reply) => /server died/.test(reply.not_covered.join()))).toEqual([
    false,
    true,
  ]);
});

test('only its user can enter the store', async () => {
  const { task, settings } = setUp({ a: 'a' });
  await task('');
  expect(statSync(settings.dir).mode & 0o777).toBe(0o700);
});

test('a repeat snapshot reads no unchanged file, even after a restart', async () => {
  const { task, reopen, sql, holds } = setUp({ 'dir/same': 'same' });
  await task('');
  // A capture that read the file would put its copy back.
  sql('DELETE FROM objects WHERE hash = ?', hashOf('same'));
  await task('touch dir/one');
  reopen();
  await task('touch dir/two');
  expect(holds('same')).toBe(false);
});

test('a damaged copy stops undo before any change, and the next snapshot mends it', async () => {
  const { task, undo, tree, sql } = setUp({ a: 'old a', b: 'same', c: 'same' });
  const id = await task('rm a b');
  sql("UPDATE objects SET bytes = x'00' WHERE hash = ?", hashOf('same'));
  const after = tree();
  await expect(undo(id)).rejects.toMatchObject(unavailable('damaged'));
  expect(tree()).toEqual(after);

  await undo(await task('rm c'));
  expect(tree()).toEqual(after);
});

test('the store may be deleted while the Bridge runs', async () => {
  const { task, undo, tree, stateDir } = setUp({ a: 'a' });
  const earlier = await task('');
  rmSync(join(stateDir, 'history'), { recursive: true });
  await undo(await task('rm a'));
  expect(tree()).toEqual({ a: '100644 a' });
  await expect(undo(earlier)).rejects.toMatchObject({ code: 'SNAPSHOT_UNAVAILABLE' });
});

test('forgetting a task frees what it alone held', async () => {
  const { task, forget, diff, undo, tree, holds, sql } = setUp({ a: 'first', 'dir/b': 'shared' });
  const [one, two] = [await task('printf second >a'), await task('printf third >a; rm -r dir')];

  await forget(one);
  expect(holds('first')).toBe(false);
  await expect(diff(one)).rejects.toMatchObject({ code: 'SNAPSHOT_UNAVAILABLE' });
  await undo(two);
  expect(tree()).toMatchObject({ a: '100644 second', 'dir/b': '100644 shared' });

  await forget(two);
  expect(sql('SELECT hash FROM objects')).toEqual([]);
});

test.for(['before', 'during'])(
  'a sweep that starts %s a capture spares its files',
  async (when) => {
    const { root, task, capture, forget, undo, tree, sh } = setUp(manyFiles(60));
    const old = await task('');
    writeFiles(root, { 'd0/new': 'new' });
    const original = tree();

    const steps = [() => forget(old), () => capture('live', 'before')];
    await Promise.all((when === 'before' ? steps : steps.toReversed()).map((start) => start()));
    sh('rm -r d*');
    await capture('live', 'after');
    await undo('live');
    expect(tree()).toEqual(original);
  },
);

test('past its size limit the oldest changes go, but none that is pinned', async () => {
  const maxBytes = 16 * 2 ** 20;
  const files = { '.gitignore': '*.log', data: randomBytes(3 * 2 ** 20) };
  const { task, undo, history, view, sh, settings } = setUp(files, { maxBytes });
  const pinned = await task('echo only copy >notes; touch a.log');
  expect((await undo(pinned)).complete).toBe(false);
  const ids: string[] = [];
  for (let round = 0; round < 12; round += 1) ids.push(await task('printf xx >>data'));
  await history().tidy();

  expect(Number.parseInt(sh(`du -sb ${settings.dir}`), 10)).toBeLessThan(maxBytes);
  expect(view(ids[0]!)).toBeUndefined();
  expect((await undo(ids.at(-1)!)).complete).toBe(true);
  await undo(pinned, { redo: true });
  expect(sh('cat notes')).toBe('only copy');
});

test('where pinned changes fill the store, new work is still kept, and ignored files give way', async () => {
  const maxBytes = 2 ** 22;
  const files = { '.gitignore': '*.out', 'a.out': '', a: randomBytes(100_000) };
  const { task, undo, history, sh, sql } = setUp(files, { maxBytes });
  for (let round = 0; round < 12; round += 1) {
    sh('for n in 1 2 3 4 5 6 7 8; do head -c 50000 /dev/urandom >$n.out; done');
    await undo(await task('touch new; for f in *.out; do echo >>$f; done'));
    await history().tidy();
  }
  expect(sql('SELECT total(size) FROM objects')[0]).toBeLessThan(maxBytes);

  const original = sh('cksum a');
  const [first, second] = [await task('echo >>a'), await task('rm a')];
  await history().tidy();
  for (const id of [second, first]) expect((await undo(id)).complete).toBe(true);
  expect(sh('cksum a')).toBe(original);
});

test('a write expires a week after its last use, of which a dry run is one', async () => {
  const { history, workdir, sh, undo, holds } = setUp({ a: 'old' });
  const write = { label: 'delete_file', paths: ['a'] };
  const { change_id } = await recordWrite(history(), workdir, write, async () => sh('rm a'));
  onTestFinished(() => void vi.restoreAllMocks());
  const start = Date.now();
  const tidyAfter = (weeks: number) => {
    vi.spyOn(Date, 'now').mockReturnValue(start + weeks * WEEK_MS);
    return history().tidy();
  };

  await tidyAfter(0.9);
  await undo(change_id!, { dry_run: true });
  await tidyAfter(1.8);
  expect(holds('old')).toBe(true);
  await tidyAfter(2);
  expect(holds('old')).toBe(false);
});
