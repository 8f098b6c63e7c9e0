import { expect, onTestFinished, test, vi } from 'vitest';
import { leaseCopy } from '../../../leases/copy-workspace.js';
import { commitAll, describeTree, openCopies, refusal, shell } from './fixture.js';

test('discard frees the copy, and its work can still be read, and applied by force', async () => {
  const { app, work, discard, diff, apply, submit, read, onDisk, bridge } = openCopies({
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

test('discard refuses to lose the only copy of a file, but not what a build makes again', async () => {
  const { app, work, discard, onDisk } = openCopies({ '.gitignore': '*.csv\nnode_modules/\n' });
  commitAll(app);
  const built = await work(
    'mkdir -p node_modules/x; touch node_modules/x/y; chmod 500 node_modules/x; git commit -q --allow-empty -m Agent',
  );
  expect((await discard(built.id)).note).toContain('commits');
  const { id } = await work('echo 42 > results.csv');
  await expect(discard(id)).rejects.toMatchObject(
    refusal('DISCARD_WOULD_LOSE_WORK', 'results.csv'),
  );
  await discard(id, { force: true });
  expect(onDisk()).toEqual([]);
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
  const { work, discard, onDisk, store } = openCopies({ a: '' });
  const { copies } = store;
  const { id } = await work('true');
  const { update } = copies;
  // The discard and the Bridge's own first try both fail.
  let failuresLeft = 2;
  vi.spyOn(copies, 'update').mockImplementation((_, change) => {
    const isFull = copies.get(id).state === 'removing' && failuresLeft-- > 0;
    if (isFull) throw new Error('database or disk is full');
    update(id, change);
  });

  await expect(discard(id)).rejects.toMatchObject(refusal('BRIDGE_PROTOCOL_ERROR', 'full disk'));
  await vi.waitUntil(() => copies.get(id).state === 'gone', { timeout: 30_000 });
  expect(onDisk()).toEqual([]);
});

test('a removal that was cut short frees the disk even if nothing can be stored', async () => {
  const { work, discard, onDisk, store } = openCopies({ a: '' });
  const { copies } = store;
  const { id } = await work('true');
  copies.update(id, { state: 'removing' });
  const { update } = copies;
  vi.spyOn(copies, 'update').mockImplementation((_, change) => {
    if (onDisk().includes(id)) throw new Error('database or disk is full');
    update(id, change);
  });

  await discard(id);
  expect([copies.get(id).state, onDisk()]).toEqual(['gone', []]);
});

test('the next Bridge removes the lock of a copy that was never stored, and no other', async () => {
  const { root, work, settings, bridge, onDisk } = openCopies({ a: '' });
  const { id } = await work('true');
  onTestFinished(leaseCopy(settings.stateDir, 'agt_unstored').release);
  await bridge.stop();
  openCopies({}, {}, root);
  expect(onDisk()).toEqual([id]);
});

test('after a discard that could store nothing, a forced apply does not go back to older work', async () => {
  const { root, app, work, apply, discard, has } = openCopies({ '.gitignore': '*.log\n' });
  commitAll(app);
  const { id } = await work({ 'notes.log': 'notes' });
  await expect(discard(id)).rejects.toMatchObject(refusal('DISCARD_WOULD_LOSE_WORK'));
  await work({ later: 'later' }, { continue_from_task_id: id });
  await apply(id);

  shell(root, 'mv app away; mkdir app');
  expect((await discard(id, { force: true })).note).toContain('all that was not applied');
  shell(root, 'rmdir app; mv away app');
  await expect(apply(id, { force: true })).rejects.toMatchObject(
    refusal('SNAPSHOT_UNAVAILABLE', 'nothing stored'),
  );
  expect(has('later')).toBe(true);
});

test('a dry run does not cost an overdue copy its work, and the apply can be undone', async () => {
  const { work, apply, undo, has, store, settings } = openCopies({ a: '' });
  const [wanted, other] = [await work({ b: 'b' }), await work('true')];
  vi.setSystemTime(Date.now() + (settings.limits.retention_seconds + 1) * 1000);
  try {
    await apply(wanted.id, { dry_run: true });
    await vi.waitUntil(() => !store.tasks.find(other.id), { timeout: 30_000 });
    await apply(wanted.id);
    expect(has('b')).toBe(true);
    expect(await undo(wanted.id)).toMatchObject({ undone: true });
  } finally {
    vi.useRealTimers();
  }
});
