import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import * as tidying from '../../../actors/tidy-copies.js';
import * as diskUse from '../../../bridge/copies/disk-use.js';
import * as making from '../../../bridge/copies/make-copy.js';
import * as removing from '../../../bridge/copies/remove-copy.js';
import { copiesDir, copyDir } from '../../../leases/copy-workspace.js';
import type { Path } from '../../../machines/paths/generate-paths.js';
import { MODELS } from '../../../machines/paths/models.js';
import {
  describeStatus,
  expectedCopy,
  expectedStatuses,
  isIsolated,
} from '../../machines/expected-endings.js';
import { parseEvent, timeUntil } from '../../machines/replay.js';
import { isRunning } from '../../support/processes.js';
import { submission } from '../../support/puppet-bridge.js';
import { scratch } from '../../support/scratch.js';
import {
  distinctPaths,
  forEachPath,
  leaveWorkIn,
  openPausedBridge,
  type PausedBridge,
  waitUntil,
} from './paused-bridge.js';

const DELAYS = { deadline: 30_000 };
const { makeCopy } = making;
const { removeCopy } = removing;

const paths = distinctPaths(MODELS.task).filter(isIsolated);
const setsUp = (path: Path) => path.some(({ state }) => state.endsWith('settingUp'));

test('on every path a real copy stays for as long as it is in use, and then only if it was ready', async () => {
  await forEachPath(paths, (path) => walk(path, 'true'));
});

test('on every path that leaves a set-up command at work, that is ended before its copy is removed', async () => {
  const cutShort = paths.filter(
    (path) => setsUp(path) && path.every(({ event }) => parseEvent(event).name !== 'setUpCopy'),
  );
  await forEachPath(cutShort, (path) => walk(path, 'exec /bin/sleep 600'));
});

async function walk(path: Path, setUpWork: string) {
  const root = scratch({ 'app/file': 'text', pid: '' });
  const pidFile = join(root, 'pid');
  const tidiers = vi.spyOn(tidying, 'createCopyTidier');
  const paused = openPausedBridge(root, {
    limits: {
      task_timeout_seconds: ((timeUntil(path, 'deadline') ?? 7_200_000) + DELAYS.deadline) / 1000,
    },
    app: { setUpCommand: ['/bin/sh', '-c', `echo $$ >"$0"; ${setUpWork}`, pidFile] },
  });
  const { bridge, store, settings, steps, puppets } = paused;
  const removals = pauseCopyWork(paused);
  const { task_id: id } = await bridge.call('task.submit', submission({ isolated: true }));
  const moves = {
    cancel: () => paused.inBackground(bridge.call('task.cancel', { task_id: id })),
    'provider.failed': () => puppets[0]!.fail(new Error('refused')),
  };
  const endLate = (name: string) => paused.play({ type: `xstate.done.actor.${name}` });
  let pid: number | undefined;
  let expectWorkKept: ReturnType<typeof leaveWorkIn> | undefined;

  for (const [index, { event, state }] of path.entries()) {
    // A puppet closes at once, so the real task passes that state.
    if (path[index - 1]?.state !== 'cleanup.closing')
      await paused.play(event, ({ type }) => moves[type](), DELAYS);

    if (state.endsWith('copying')) await waitUntil(() => steps.isOpen('makeCopy'));
    if (state.endsWith('settingUp')) {
      pid = await waitUntil(() => Number(readFileSync(pidFile, 'utf8')));
      if (setUpWork === 'true') await waitUntil(() => steps.isOpen('setUpCopy'));
    }
    if (state.endsWith('launching')) expectWorkKept = leaveWorkIn(puppets[0]!.task.cwd, id);
    if (state === 'cleanup.killing' && pid) {
      await paused.swept();
      expect(isRunning(pid), 'the set-up command is gone').toBe(false);
    }
    if (state === 'cleanup.removing' && steps.isOpen('makeCopy')) {
      expect(removals, 'no copy is removed while it is being written').toEqual([]);
      await endLate('makeCopy');
    }

    expectWorkKept?.(paused);
    if (state === 'done') break;
    // The end of any other child sets the tidier off, and a caller may discard at any time.
    tidiers.mock.results[0]!.value([]);
    const discard = bridge.call('task.discard', { task_id: id, force: true }, AbortSignal.abort());
    paused.inBackground(discard);
    await setImmediate();
    expect(removals.length, 'nobody else removes the copy of a live task').toBe(
      state === 'cleanup.removing' ? 1 : 0,
    );
    expect(existsSync(copyDir(settings.stateDir, id)), 'the copy is there').toBe(true);
    if (state === 'cleanup.removing' && path[index + 1]!.event.type.startsWith('xstate.done')) {
      await endLate('removeCopy');
      await waitUntil(() => store.tasks.unsettled().length === 0);
      break;
    }
  }

  const { status, error_code } = store.tasks.get(id);
  expect(describeStatus(status, error_code), 'the ending').toBe(expectedStatuses(path).at(-1));
  expect(steps.unaborted(), 'each step that was left behind is aborted').toEqual([]);
  if (expectedCopy(path) === 'removed') {
    await Promise.allSettled(removals.slice(1));
    // What a step does after its task has ended must not bring the copy back.
    if (steps.isOpen('setUpCopy')) await endLate('setUpCopy');
    expect(
      [store.copies.get(id).state, readdirSync(copiesDir(settings.stateDir))],
      'nothing is left of a copy that was never ready',
    ).toEqual(['gone', []]);
  }
  await setImmediate();
  await paused.stopAndCheck();
}

/** The real work is done, but a step ends only when the path says so. Lists the removals begun. */
function pauseCopyWork({ services: { snapshots }, steps }: PausedBridge) {
  vi.spyOn(making, 'makeCopy').mockImplementation(async (services, request, signal) => {
    await makeCopy(services, request, signal);
    // A write that is under way cannot be called back.
    await steps
      .begin('makeCopy', signal)
      .finally(() => mkdirSync(request.workspace.root, { recursive: true }));
  });

  const capture = snapshots.capture.bind(snapshots);
  vi.spyOn(snapshots, 'capture').mockImplementation(async (...args) => {
    const [, , moment, signal] = args;
    if (moment !== 'before') return steps.begin('snapshotAfter', signal);
    const coverage = await capture(...args);
    await steps.begin('setUpCopy', signal);
    return coverage;
  });
  vi.spyOn(diskUse, 'measureCopy').mockResolvedValue();

  // Only the first is paused. If that fails or hangs, the tidier's own must do the work.
  const removals: Promise<void>[] = [];
  vi.spyOn(removing, 'removeCopy').mockImplementation((...args) => {
    const turn = removals.length === 0 ? steps.begin('removeCopy') : Promise.resolve();
    removals.push(turn.then(() => removeCopy(...args)));
    return removals.at(-1)!;
  });
  return removals;
}
