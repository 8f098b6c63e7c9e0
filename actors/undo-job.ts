import { createId } from '../bridge/tasks/ids.js';
import { ServerFsError } from '../contract/errors.js';
import { rethrowWorded } from '../history/failures.js';
import type { Planned } from '../history/write/write.js';
import type { Lease, Workspace } from '../leases/workspace.js';
import type { Job } from '../machines/supervisor/types.js';
import type { UndoInput, UndoPorts, UndoResult } from '../machines/undo-machine.js';
import type { Root } from './root.js';

/** Work that is planned and then written, under a lease. */
interface Work<Reply> {
  readonly name: 'undo' | 'redo' | 'apply';
  readonly taskId: string;
  readonly isDryRun: boolean;
  readonly workspace: Workspace;
  readonly plan: (signal: AbortSignal) => Promise<Planned<Reply>>;
}

/** Runs the work on an undo machine, as a child of the supervisor. */
export function runAsUndo<Reply>({ history, supervisor }: Root, work: Work<Reply>): Promise<Reply> {
  const run = (): Promise<Reply> =>
    new Promise((resolve, reject) =>
      supervisor.start('undo', createUndoJob(work, resolve, reject)),
    );
  return history.use(run).catch(rethrowWorded);
}

function createUndoJob<Reply>(
  { name, taskId, isDryRun, workspace, plan }: Work<Reply>,
  resolve: (reply: Reply) => void,
  reject: (error: unknown) => void,
): Job<UndoInput> {
  const crashed = new AbortController();
  let lease: Lease | undefined;
  const release = (): void => lease?.release();
  let planned: Planned<Reply> | undefined;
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
      if (writing) void writing.then(release);
      else release();
    },
    report(result) {
      if (planned && ['checked', 'written'].includes(result.status)) resolve(planned.reply);
      else reject(errorOf(name, result, hasBegunWriting));
    },
  };

  const id = createId('und');
  return {
    id,
    input: { id, subject: `${name} ${taskId}`, ports, isDryRun },
    recovery: {
      endProcesses() {
        crashed.abort();
        return ports.waitForWrites();
      },
      releaseLease: () => ports.releaseLease(),
      record: () => reject(new Error(`the ${name} crashed`)),
    },
  };
}

function errorOf(name: string, result: UndoResult, hasBegunWriting: boolean): unknown {
  if (result.status === 'failed') return result.error;
  const state = hasBegunWriting
    ? 'It stopped part way. Run it again to do the rest.'
    : 'Nothing was changed. Run it again.';
  return result.status === 'timedOut'
    ? new ServerFsError('MUTATION_IO_ERROR', `the ${name} passed its time limit. ${state}`)
    : new ServerFsError('BRIDGE_CLOSED', `the Bridge shut down during the ${name}. ${state}`);
}
