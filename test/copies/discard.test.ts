import { expect, onTestFinished, test, vi } from 'vitest';
import { leaseCopy } from '../../leases/copy-workspace.js';
import { commitAll, describeTree, openCopies, refusal } from './fixture.js';

test('discard frees the copy, and its work can still be read, and applied by force', async () => {
  const { app, work, discard, diff, apply, submit, read, onDisk, bridge, rested } = openCopies({
    'sub/a': 'a\n',
  });
  const before = describeTree(app);
  const { id } = await work('echo b >> a', { path: 'sub', correlation_id: 'try-1' });
  const listed = async () => (await bridge.call('task.list', {})).tasks[0];
  expect(await listed()).toMatchObject({
    relative_cwd: 'sub',
    correlation_id: 'try-1',
    isolated: true,
    applied: false,
    discarded: false,
  });

  expect((await discard(id)).freed_bytes).toBeGreaterThan(0);
  await rested();
  expect([onDisk(), describeTree(app), (await listed())!.discarded]).toEqual([[], before, true]);
  expect((await diff(id)).diff).toContain('+b');
  expect(await discard(id)).toMatchObject({ discarded: true, freed_bytes: 0 });
  await expect(submit({ continue_from_task_id: id })).rejects.toMatchObject(
    refusal('COPY_DISCARDED'),
  );
  await expect(apply(id)).rejects.toMatchObject(refusal('COPY_DISCARDED', 'force: true'));
  await apply(id, { force: true });
  expect([read('sub/a'), onDisk()]).toEqual(['a\nb\n', []]);
});

test('an apply can be undone after its copy has gone', async () => {
  const { work, apply, discard, undo, read } = openCopies({ a: 'old' });
  const { id } = await work({ a: 'new' });
  await apply(id);
  await discard(id);
  await undo(id);
  expect(read('a')).toBe('old');
});

test('a copy is not removed under a running task', async () => {
  const { begin, discard } = openCopies({ a: '' });
  const { id } = await begin();
  await expect(discard(id, { force: true })).rejects.toMatchObject(
    refusal('AGENT_TASK_NOT_FINISHED'),
  );
});

test('discard judges nothing, and in_copy_of brings back ignored files, commits and stashes', async () => {
  const { app, work, inside, discard, rested, onDisk, settle } = openCopies({
    '.gitignore': 'target/\nnode_modules/\n',
    'node_modules/x': 'x\n',
    'src/a': 'a\n',
  });
  commitAll(app);
  const { id } = await work(`echo stashed > src/a; git stash -q; git checkout -q --detach
    git commit -q --allow-empty -m Detached; mkdir src/target; echo arm > src/target/arm.rs
    echo KEY > .env; mkdir -p locked/in; chmod 500 locked`);
  expect((await discard(id)).note).toContain('in_copy_of');
  await rested();
  expect(onDisk()).toEqual([]);

  const line =
    'cat src/target/arm.rs .env node_modules/x; git log --format=%s; git show stash:src/a; git fsck';
  expect((await inside(line, { in_copy_of: id })).output).toBe(
    'arm\nKEY\nx\nDetached\nFirst\nstashed\n',
  );
  expect((await settle(id)).discarded).toBe(false);
});

test('age removes a copy that was applied or discarded, and never one with work that waits', async () => {
  const { root, app, work, apply, undo, discard, bridge, settings } = openCopies({ a: '' });
  commitAll(app);
  const [applied, discarded, waiting, undone] = [
    await work({ applied: '' }),
    await work({ discarded: '' }),
    await work({ waiting: '' }),
    await work({ undone: '' }),
  ];
  const stashed = await work('echo a > a; git stash -q');
  for (const { id } of [applied, undone, stashed]) await apply(id);
  await undo(undone.id);
  await discard(discarded.id);
  await bridge.stop();

  vi.setSystemTime(Date.now() + (settings.limits.retention_seconds + 60) * 1000);
  onTestFinished(() => void vi.useRealTimers());
  const next = openCopies({}, {}, root);
  await vi.waitUntil(() => [applied, discarded].every(({ id }) => !next.store.tasks.find(id)), {
    timeout: 30_000,
  });
  await next.rested();
  expect(next.onDisk()).toEqual([waiting, undone, stashed].map(({ id }) => id).sort());
  expect((await next.apply(waiting.id)).files).toEqual([{ path: 'waiting', change: 'added' }]);
});

test('retention frees a copy with its tasks, once the last of them is due', async () => {
  const { root, work, bridge, store, onDisk } = openCopies({ a: '' });
  const first = await work('true');
  const ended = Date.parse(first.view.completed_at!);
  const { retention_seconds } = first.view.manifest!.limits as { retention_seconds: number };
  const later = (hours: number) =>
    vi.setSystemTime(ended + retention_seconds * 1000 + hours * 3_600_000);
  try {
    later(-1);
    const second = await work('true', { continue_from_task_id: first.id });
    later(1);
    await work('true', { isolated: false });
    expect([store.tasks.find(first.id)?.task_id, onDisk()]).toEqual([first.id, [first.id]]);
    await bridge.stop();

    later(retention_seconds / 3600 + 2);
    const next = openCopies({}, {}, root);
    await vi.waitUntil(() => !next.store.tasks.find(first.id), { timeout: 30_000 });
    expect([next.store.tasks.find(second.id), onDisk()]).toEqual([undefined, []]);
  } finally {
    vi.useRealTimers();
  }
});

test('a removal that was cut short is finished by the next Bridge', async () => {
  const { root, work, store, bridge, onDisk } = openCopies({ a: '' });
  const { id } = await work('true');
  store.copies.update(id, { state: 'removing' });
  await bridge.stop();
  const next = openCopies({}, {}, root);
  await vi.waitUntil(() => next.store.copies.get(id).state === 'gone', { timeout: 30_000 });
  expect(onDisk()).toEqual([]);
});

test('a removal that a full disk stopped is finished by an idle Bridge, once there is room', async () => {
  const { work, onDisk, store } = openCopies({ a: '' });
  const { copies } = store;
  const { id } = await work('true');
  copies.update(id, { state: 'removing' });
  const update = vi.spyOn(copies, 'update').mockImplementation((_, change) => {
    if (change.state !== 'gone') return;
    update.mockRestore();
    throw new Error('database or disk is full');
  });
  await work('true', { isolated: false });
  await vi.waitUntil(() => copies.get(id).state === 'gone', { timeout: 30_000 });
  expect(onDisk()).toEqual([]);
});

test('a discard that was answered, but not packed, is packed by the next Bridge', async () => {
  const { root, work, store, bridge } = openCopies({ a: '' });
  const { id } = await work({ b: 'b' });
  store.copies.update(id, { state: 'discarded' });
  await bridge.stop();
  const next = openCopies({}, {}, root);
  await vi.waitUntil(() => next.onDisk().length === 0, { timeout: 30_000 });
  await next.apply(id, { force: true });
  expect(next.read('b')).toBe('b');
});

test('the next Bridge removes the folder of a copy that was never stored, and no other', async () => {
  const { root, work, settings, bridge, onDisk } = openCopies({ a: '' });
  const { id } = await work('true');
  onTestFinished(leaseCopy(settings.stateDir, 'agt_unstored').release);
  await bridge.stop();
  openCopies({}, {}, root);
  expect(onDisk()).toEqual([id]);
});
