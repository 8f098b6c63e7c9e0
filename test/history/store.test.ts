import { existsSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashOf } from '../../bridge/snapshots/objects.js';
import { writeFiles } from '../support/scratch.js';
import { listed, setUp } from './fixture.js';

const unavailable = (cause: string) => ({
  code: 'SNAPSHOT_UNAVAILABLE',
  message: expect.stringContaining(cause),
});

const manyFiles = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`d${n % 10}/f${n}`, `file ${n}`]));

test('an abort stops a capture under way', async () => {
  const { capture, diff, objectsDir } = setUp(manyFiles(300));
  const controller = new AbortController();
  const capturing = capture('task', 'before', controller.signal);
  controller.abort();
  await capturing;
  await expect(diff('task')).rejects.toMatchObject(unavailable('time limit'));
  expect(readdirSync(objectsDir).length).toBeLessThan(300);
});

test('a full disk fails no capture, is named, and is forgotten once there is room', async () => {
  const { task, diff, objectsDir } = setUp({ a: 'a' });
  await task('');
  const copy = join(objectsDir, hashOf('1\n'));
  symlinkSync('/dev/full', copy);
  const id = await task('echo 1 >a');
  await expect(diff(id)).rejects.toMatchObject(unavailable('the disk of the state folder is full'));

  rmSync(copy);
  expect(listed(await diff(await task('echo 2 >a')))).toEqual(['modified a']);
});

test('a store that cannot be made, or a missing workdir, is named without a host path', async () => {
  const blocked = setUp();
  writeFileSync(join(blocked.stateDir, 'snapshots'), '');
  const missing = setUp();
  rmSync(missing.root, { recursive: true });

  for (const [{ task, diff }, cause] of [
    [blocked, 'cannot be made'],
    [missing, 'PATH_NOT_FOUND'],
  ] as const) {
    const error = await diff(await task(() => {})).catch((thrown) => thrown);
    expect(error).toMatchObject(unavailable(cause));
    expect(error.message).not.toContain('/');
  }
});

test('a task with no first snapshot gets no second, and leaves nothing on disk', async () => {
  const { capture, diff, forget, stateDir } = setUp({ a: 'a' });
  await capture('task', 'recovered');
  await forget('task');
  await expect(diff('task')).rejects.toMatchObject(unavailable('--extras'));
  expect(existsSync(join(stateDir, 'snapshots'))).toBe(false);
});

test('a recovered snapshot is marked, and never replaces a real one', async () => {
  const { capture, task, diff, sh, reopen } = setUp({ a: 'a' });
  const finished = await task('touch one');
  await capture('died', 'before');
  sh('touch two');
  reopen();
  await expect(diff('died')).rejects.toMatchObject(unavailable('the Bridge stopped'));
  for (const id of [finished, 'died']) await capture(id, 'recovered');

  const replies = [await diff(finished), await diff('died')];
  expect(replies.map(listed)).toEqual([['added one'], ['added two']]);
  expect(replies.map((reply) => /Bridge died/.test(reply.not_covered.join()))).toEqual([
    false,
    true,
  ]);
});

test('only its user can read the store', async () => {
  const { task, stateDir, objectsDir } = setUp({ a: 'a' });
  await task('');
  const modeOf = (path: string) => statSync(path).mode & 0o777;
  expect(modeOf(join(stateDir, 'snapshots'))).toBe(0o700);
  expect(modeOf(join(objectsDir, hashOf('a')))).toBe(0o600);
});

test('a repeat snapshot reads no unchanged file, even after a restart', async () => {
  const { task, reopen, objectsDir } = setUp({ 'dir/same': 'same' });
  await task('');
  // A capture that read the file would put its copy back.
  rmSync(join(objectsDir, hashOf('same')));
  await task('touch dir/one');
  reopen();
  await task('touch dir/two');
  expect(existsSync(join(objectsDir, hashOf('same')))).toBe(false);
});

test('a damaged copy stops undo before any change, and the next snapshot mends it', async () => {
  const { task, undo, tree, objectsDir } = setUp({ a: 'old a', b: 'old b', c: 'old c' });
  const id = await task('rm a b');
  for (const text of ['old b', 'old c']) writeFileSync(join(objectsDir, hashOf(text)), '');
  const after = tree();
  await expect(undo(id)).rejects.toMatchObject(unavailable('damaged'));
  expect(tree()).toEqual(after);

  await undo(await task('rm c'));
  expect(tree()).toEqual(after);
});

test('the store may be deleted while the Bridge runs', async () => {
  const { task, undo, tree, stateDir } = setUp({ a: 'a' });
  const earlier = await task('');
  rmSync(join(stateDir, 'snapshots'), { recursive: true });
  await undo(await task('rm a'));
  expect(tree()).toEqual({ a: '100644 a' });
  await expect(undo(earlier)).rejects.toMatchObject({ code: 'SNAPSHOT_UNAVAILABLE' });
});

test('forgetting a task frees what it alone held', async () => {
  const { task, forget, diff, undo, tree, objectsDir } = setUp({ a: 'first', 'dir/b': 'shared' });
  const [one, two] = [await task('printf second >a'), await task('printf third >a; rm -r dir')];

  await forget(one);
  expect(readdirSync(objectsDir)).not.toContain(hashOf('first'));
  await expect(diff(one)).rejects.toMatchObject({ code: 'SNAPSHOT_UNAVAILABLE' });
  await undo(two);
  expect(tree()).toMatchObject({ a: '100644 second', 'dir/b': '100644 shared' });

  await forget(two);
  expect(readdirSync(objectsDir)).toEqual([]);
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
