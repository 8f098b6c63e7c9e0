import { existsSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { copyDir, leaseCopy } from '../../../leases/copy-workspace.js';
import * as folderLock from '../../../leases/folder-lock.js';
import { acquireLease } from '../../../leases/lease.js';
import type { Path } from '../../../machines/paths/generate-paths.js';
import { MODELS } from '../../../machines/paths/models.js';
import { describeStatus } from '../../machines/expected-endings.js';
import { parseEvent } from '../../machines/replay.js';
import { openPuppetBridge, submission } from '../../support/puppet-bridge.js';
import { scratch } from '../../support/scratch.js';
import {
  distinctPaths,
  expectEnded,
  forEachPath,
  leaveWorkIn,
  openPausedBridge,
  type PausedBridge,
  pauseSnapshots,
  QUESTION,
  waitUntil,
} from './paused-bridge.js';

// A write to SQLite is synchronous, so the real one cannot be made to pass its deadline.
const paths = distinctPaths(MODELS.recovery).filter((path) =>
  path.every(({ event }) => parseEvent(event).name !== 'recordLimit'),
);

test('on every path a task whose actor crashed keeps its lease until its snapshot, and then ends', async () => {
  await forEachPath(paths, async (path) => {
    const paused = openPausedBridge(scratch());
    const snapshots = pauseSnapshots(paused, () => 'snapshot');
    const { task_id: id } = await paused.bridge.call('task.submit', submission());
    await paused.play({ type: 'xstate.done.actor.snapshot' });
    const puppet = await paused.nth(0);
    vi.spyOn(paused.store.requests, 'insert').mockImplementationOnce(throwDiskFull);
    const isStored = failRecordsOf(path, paused);
    const reply = puppet.host.ask([QUESTION], new AbortController().signal);
    await setImmediate();

    for (const { event, state } of path) {
      if (parseEvent(event).name !== 'record') await paused.play(event);
      const mayBeWriting = state === 'killing' || state === 'snapshotting';
      expect(paused.isFree('app'), 'the lease is held until the snapshot').toBe(!mayBeWriting);
    }

    expect(snapshots, 'one snapshot on each side of the task').toEqual(['before', 'after']);
    expect(puppet.isClosed, 'the session is closed').toBe(true);
    expect(
      await Promise.race([reply, setImmediate('none')]),
      'the agent is refused',
    ).toBeUndefined();
    expectRecovered(paused, id, isStored && 'interrupted BRIDGE_PROTOCOL_ERROR');
    await paused.stopAndCheck({ crashes: 1 });
  });
});

test("on every path an earlier Bridge's task waits for its guard, and gives up the lease it took", async () => {
  await forEachPath(paths, async (path) => {
    const root = scratch();
    const { id, guardsLease } = await leaveTaskBehind(root);
    const paused = openPausedBridge(root);
    const snapshots = pauseSnapshots(paused, () => 'snapshot');
    const isStored = failRecordsOf(path, paused);
    let isGuardGone = false;

    for (const { event, state } of path) {
      const { kind, name } = parseEvent(event);
      if (name === 'endProcesses') {
        isGuardGone = kind === 'done';
        if (isGuardGone) guardsLease.release();
        else
          vi.spyOn(folderLock, 'lockFolder').mockImplementationOnce(() => {
            throw new Error('EMFILE');
          });
        const { finish } = paused.store.tasks;
        await waitUntil(() => snapshots.length + vi.mocked(finish).mock.calls.length);
      } else if (name !== 'record' && (isGuardGone || !name.startsWith('snapshot'))) {
        await paused.play(event);
      }

      if (state === 'killing')
        expect(paused.store.tasks.get(id).status, 'the task waits for its guard').toBe('running');
      if (isGuardGone)
        expect(paused.isFree('app'), 'the lease is held only for the snapshot').toBe(
          state !== 'snapshotting',
        );
    }

    expect(snapshots, 'a snapshot needs the lease').toEqual(isGuardGone ? ['recovered'] : []);
    expectRecovered(paused, id, isStored && 'interrupted BRIDGE_RESTARTED');
    if (isStored) {
      const finding = [...paused.store.events.after(id, 0)].find(
        ({ event_type }) => event_type === 'task.reconciled',
      );
      expect(finding?.payload_json.provider_active, 'whether the agent may still run').toBe(
        !isGuardGone,
      );
    }
    guardsLease.release();
    await paused.stopAndCheck();
  });
});

test.for(['ready', 'preparing'] as const)(
  "on every path an earlier Bridge's copy stays while its guard does, and then only if it was ready (%s)",
  async (copyState) => {
    // The test above has the paths on which the wait fails.
    const possible = paths.filter((path) =>
      path.every(({ event }) => event.type !== 'xstate.error.actor.endProcesses'),
    );
    await forEachPath(possible, async (path) => {
      const root = scratch();
      const { id, cwd, guardsLease } = await leaveTaskBehind(root, copyState);
      const expectWorkKept = leaveWorkIn(cwd, id);
      const paused = openPausedBridge(root);
      const { store, settings } = paused;
      const snapshots = pauseSnapshots(paused, () => 'snapshot');
      const isStored = failRecordsOf(path, paused);
      let isGuardGone = false;

      for (const { event, state } of path) {
        const { name } = parseEvent(event);
        if (name === 'endProcesses') {
          isGuardGone = true;
          guardsLease.release();
          await waitUntil(() => snapshots.length);
        } else if (name !== 'record' && (isGuardGone || !name.startsWith('snapshot'))) {
          await paused.play(event);
        }

        if (copyState === 'ready') expectWorkKept(paused);
        if (!isGuardGone) {
          expect(store.copies.get(id).state, 'no copy is removed under a guard').toBe(copyState);
          expect(snapshots, 'a snapshot needs the lease').toEqual([]);
        } else if (state === 'snapshotting' || copyState === 'ready') {
          expect(paused.isCopyFree(id), 'the lease is held only for the snapshot').toBe(
            state !== 'snapshotting',
          );
        }
      }

      expectRecovered(paused, id, isStored && 'interrupted BRIDGE_RESTARTED');
      // A Bridge that is stopping starts no removal, and leaves it to the next.
      const isStopping = path.some(({ event }) => event.type === 'shutdown');
      const isRemoved = store.copies.get(id).state !== copyState;
      if (copyState === 'preparing' && isGuardGone && !isStopping)
        expect(isRemoved, 'a copy that was never ready goes').toBe(true);
      if (isRemoved) {
        await waitUntil(() => store.copies.get(id).state === 'gone');
        expect(existsSync(copyDir(settings.stateDir, id)), 'its folder goes too').toBe(false);
      }
      guardsLease.release();
      await paused.stopAndCheck();
    });
  },
);

/** Leaves what a killed Bridge does: a running task in the database, and a guard with its lease. */
async function leaveTaskBehind(root: string, copyState?: 'ready' | 'preparing') {
  const isolated = copyState !== undefined;
  const { bridge, store, settings, nth } = openPuppetBridge(root, { extras: isolated });
  const { task_id: id } = await bridge.call('task.submit', submission({ isolated }));
  const { host, task } = await nth(0);
  host.started({ sessionId: 'session' });
  if (copyState) store.copies.update(id, { state: copyState });
  vi.spyOn(store, 'commitToDisk').mockImplementation(() => {});
  vi.spyOn(store.tasks, 'setSettled').mockImplementation(() => {});
  await bridge.stop();
  const { stateDir, workdirs } = settings;
  const guardsLease = isolated ? leaseCopy(stateDir, id) : acquireLease(stateDir, workdirs[0]!);
  return { id, cwd: task.cwdOnHost!, guardsLease };
}

/** Makes the database refuse the ending as often as `path` says. Gives whether it is stored at last. */
function failRecordsOf(path: Path, { store }: PausedBridge) {
  const attempts = path
    .map(({ event }) => parseEvent(event))
    .filter(({ name }) => name === 'record');
  const finish = vi.spyOn(store.tasks, 'finish');
  for (const { kind } of attempts)
    if (kind === 'error') finish.mockImplementationOnce(throwDiskFull);
  return attempts.at(-1)?.kind === 'done';
}

function throwDiskFull(): never {
  throw new Error('the disk is full');
}

/** A task whose ending could not be stored must stay for the next Bridge to find. */
function expectRecovered(paused: PausedBridge, id: string, ending: string | false) {
  const { status, error_code } = paused.store.tasks.get(id);
  expect(describeStatus(status, error_code), 'the stored status').toBe(ending || 'running');
  expect(paused.store.tasks.unsettled(), 'left for the next Bridge').toHaveLength(ending ? 0 : 1);
  if (ending) expectEnded(paused, id);
}
