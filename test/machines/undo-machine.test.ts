import { expect, test } from 'vitest';
import { DEADLINES } from '../../machines/deadlines.js';
import { generatePaths, type Path } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { createReplayer, createSteps, describePath, timeUntil } from './replay.js';

/** How an undo must end, worked out from the events alone. */
function expectedStatus(path: Path, isDryRun: boolean) {
  for (const { event } of path) {
    if (event.type.startsWith('xstate.after.undoLimit')) return 'timedOut';
    if (/^xstate\.error\.actor\.(takeLease|plan|write)$/.test(event.type)) return 'failed';
    if (event.type === 'xstate.done.actor.write') return 'written';
    if (event.type === 'xstate.done.actor.plan' && isDryRun) return 'checked';
  }
  return 'shutDown';
}

test('every path writes only under the lease, frees it and reports once, and together they take every transition', async () => {
  const replayer = createReplayer(MODELS.undo);
  for (const isDryRun of [false, true]) {
    for (const path of generatePaths({ ...MODELS.undo, input: { isDryRun } })) {
      // The graph knows no time, so the limit is shortened where a path meets it after a shutdown.
      const wasFinishing = /finishing/.test(path.map(({ state }) => state).join());
      const steps = createSteps();
      const calls: string[] = [];
      const results: unknown[] = [];
      const port = (name: string) => (signal?: AbortSignal) => {
        calls.push(name);
        return steps.begin(name, signal);
      };
      const ports = {
        takeLease: port('takeLease'),
        plan: port('plan'),
        write: port('write'),
        waitForWrites: port('waitForWrites'),
        releaseLease: () => calls.push('releaseLease'),
        report(result) {
          calls.push('report');
          results.push(result);
        },
      };
      const meetsLimit = wasFinishing && timeUntil(path, 'undoLimit') !== undefined;
      const delays = meetsLimit ? { undoLimit: DEADLINES.finishLimit - 1 } : {};
      const machine = MODELS.undo.machine.provide({ delays });
      const input = { ports, isDryRun };
      await replayer.replay(path, { machine, input, delays, settle: steps.settle });

      const status = expectedStatus(path, isDryRun);
      const waits = ['timedOut', 'shutDown'].includes(status) ? 'waitForWrites ' : '';
      const work = isDryRun ? '(plan )?' : '(plan (write )?)?';
      expect(calls.join(' '), describePath(path)).toMatch(
        new RegExp(`^takeLease ${work}${waits}releaseLease report$`),
      );
      expect(results, describePath(path)).toMatchObject([{ status }]);
      expect(steps.unaborted()).toEqual([]);
    }
  }
  expect(replayer.untaken()).toEqual([]);
});
