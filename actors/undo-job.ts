import type { PlannedUndo } from '../bridge/snapshots/snapshots.js';
import { createId } from '../bridge/tasks/ids.js';
import type { TaskUndo } from '../contract/changes.js';
import { ServerFsError } from '../contract/errors.js';
import type { Lease, Workspace } from '../leases/workspace.js';
import type { Job } from '../machines/supervisor/types.js';
import type { UndoInput, UndoPorts, UndoResult } from '../machines/undo-machine.js';

interface Options {
  readonly workspace: Pick<Workspace, 'acquireLease'>;
  readonly isDryRun: boolean;
  readonly plan: (signal: AbortSignal) => Promise<PlannedUndo>;
  readonly resolve: (reply: TaskUndo) => void;
  readonly reject: (error: unknown) => void;
}

/** Binds the undo machine's ports to one workspace and one plan. */
export function createUndoJob(options: Options): Job<UndoInput> {
  const { workspace, isDryRun, plan, resolve, reject } = options;
  const crashed = new AbortController();
  let lease: Lease | undefined;
  let planned: PlannedUndo | undefined;
  let hasBegunWriting = false;
  /** Set while a write is under way. It never rejects. */
  let writing: Promise<void> | undefined;

  const ports: UndoPorts = {
    takeLease() {
      lease = workspace.acquireLease();
    },
    async plan(signal) {
      planned = await plan(signal);
    },
    async write(signal) {
      hasBegunWriting = true;
      const work = planned?.write(AbortSignal.any([signal, crashed.signal]));
      writing = Promise.allSettled([work]).then(() => (writing = undefined));
      await writing;
      await work;
    },
    waitForWrites: async () => writing,
    releaseLease() {
      if (writing) void writing.then(() => lease?.release());
      else lease?.release();
    },
    report(result) {
      if (planned && ['checked', 'written'].includes(result.status)) resolve(planned.reply);
      else reject(errorOf(result, hasBegunWriting));
    },
  };

  const id = createId('und');
  return {
    id,
    input: { id, ports, isDryRun },
    recovery: {
      endProcesses() {
        crashed.abort();
        return ports.waitForWrites();
      },
      releaseLease: () => ports.releaseLease(),
      record: () => reject(new Error('the undo crashed')),
    },
  };
}

function errorOf(result: UndoResult, hasBegunWriting: boolean): unknown {
  if (result.status === 'failed') return result.error;
  const state = hasBegunWriting
    ? 'It stopped part way. Run it again to restore the rest.'
    : 'Nothing was changed. Run it again.';
  return result.status === 'timedOut'
    ? new ServerFsError('MUTATION_IO_ERROR', `the undo passed its time limit. ${state}`)
    : new ServerFsError('BRIDGE_CLOSED', `the Bridge shut down during the undo. ${state}`);
}
