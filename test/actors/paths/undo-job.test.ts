import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { ServerFsError } from '../../../contract/errors.js';
import * as recordTask from '../../../history/record-task.js';
import * as undo from '../../../history/undo/undo.js';
import { acquireLease } from '../../../leases/lease.js';
import { DEADLINES } from '../../../machines/deadlines.js';
import type { Path } from '../../../machines/paths/generate-paths.js';
import { MODELS } from '../../../machines/paths/models.js';
import { parseEvent } from '../../machines/replay.js';
import { submission } from '../../support/puppet-bridge.js';
import { scratch } from '../../support/scratch.js';
import { distinctPaths, forEachPath, openPausedBridge } from './paused-bridge.js';

const has = (path: Path, kind: string, name: string) =>
  path.some(({ event }) => parseEvent(event).kind === kind && parseEvent(event).name === name);

/** A Bridge stops once, takes or refuses a lease at once, and waits only as long as a write lasts. */
const canHappen = (path: Path) =>
  parseEvent(path[1]!.event).name === 'takeLease' &&
  path.filter(({ event }) => event.type === 'shutdown').length < 2 &&
  !has(path, 'error', 'waitForWrites') &&
  !has(path, 'after', 'stopLimit');

/** The graph reaches `stopLimit` by its shortest way, on which nothing is being written. */
function withHungWrite(path: Path): Path[] {
  if (!has(path, 'done', 'plan') || !has(path, 'done', 'waitForWrites')) return [path];
  return [path, path.with(-1, { ...path.at(-1)!, event: { type: 'xstate.after.stopLimit' } })];
}

function expectedReply(path: Path, isDryRun: boolean) {
  const isPlanned = has(path, 'done', 'plan');
  if (has(path, 'error', 'takeLease')) return { code: 'WORKDIR_BUSY' };
  if (has(path, 'error', 'plan') || has(path, 'error', 'write')) return { code: 'UNDO_CONFLICT' };
  if (has(path, 'done', 'write') || (isPlanned && isDryRun)) return { undone: !isDryRun };
  return {
    code: has(path, 'after', 'undoLimit') ? 'MUTATION_IO_ERROR' : 'BRIDGE_CLOSED',
    message: expect.stringContaining(isPlanned ? 'stopped part way' : 'Nothing was changed'),
  };
}

test.for([false, true])(
  'on every path the real undo holds the lease while it may write, and says how far it got (dry run: %s)',
  async (isDryRun) => {
    const root = scratch();
    const paths = distinctPaths({ ...MODELS.undo, input: { isDryRun } }).filter(canHappen);
    await forEachPath(paths.flatMap(withHungWrite), async (path) => {
      const { paused, task_id } = await finishTask(root);
      const { steps, settings } = paused;
      const otherWriter = has(path, 'error', 'takeLease')
        ? acquireLease(settings.stateDir, settings.workdirs[0]!)
        : undefined;
      let reply: unknown;
      const keep = (value: unknown) => (reply = value);
      paused.inBackground(
        paused.bridge.call('task.undo', { task_id, dry_run: isDryRun }).then(keep, keep),
      );
      await setImmediate();
      otherWriter?.release();
      // The graph knows no time, so an undo that meets both is shut down just before its limit.
      const meetsBoth = has(path, 'sent', 'shutdown') && has(path, 'after', 'undoLimit');
      const delays = meetsBoth ? { undoLimit: 1 } : undefined;
      const stopWriting = () => paused.play({ type: 'xstate.error.actor.write' });

      for (const { event, state } of path.slice(1)) {
        const { name } = parseEvent(event);
        if (name === 'shutdown' && meetsBoth) vi.advanceTimersByTime(DEADLINES.undoLimit - 1);
        if (name === 'waitForWrites' && steps.isOpen('write')) await stopWriting();
        if (name !== 'takeLease' && name !== 'waitForWrites')
          await paused.play(event, undefined, delays);

        if (state === 'stopping' && !steps.isOpen('write')) continue;
        const mayWrite = state !== 'done' || steps.isOpen('write');
        expect(paused.isFree('app'), 'the lease is held while it may write').toBe(!mayWrite);
        expect(reply !== undefined, 'the caller hears only at the end').toBe(state === 'done');
        if (state === 'stopping')
          expect(steps.unaborted(), 'the write is told to stop').toEqual([]);
      }

      expect(reply, 'the reply').toMatchObject(expectedReply(path, isDryRun));
      if (steps.isOpen('write')) await stopWriting();
      await paused.stopAndCheck();
    });
  },
);

/** A task that has ended, whose undo is paused where it plans and where it writes. */
async function finishTask(root: string) {
  const paused = openPausedBridge(root);
  const pause = (name: string, signal?: AbortSignal) =>
    paused.steps.begin(name, signal).catch(() => {
      throw new ServerFsError('UNDO_CONFLICT', 'a file has changed.');
    });
  vi.spyOn(recordTask, 'beginChange').mockResolvedValue(undefined);
  vi.spyOn(recordTask, 'endChange').mockResolvedValue(undefined);
  vi.spyOn(undo, 'planUndo').mockImplementation(async (_history, _folder, _id, { dry_run }) => {
    await pause('plan');
    const reply = { files: [], files_truncated: false, not_covered: [], dry_run, undone: !dry_run };
    return { reply, write: (signal) => pause('write', signal) };
  });

  const { task_id } = await paused.bridge.call('task.submit', submission());
  (await paused.nth(0)).finish('Done.');
  await setImmediate();
  await paused.play({ type: 'xstate.done.actor.endProcesses', output: true });
  return { paused, task_id };
}
