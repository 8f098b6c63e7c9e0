import { join } from 'node:path';
import { runSetUp } from '../bridge/commands/run-set-up.js';
import { createJournal } from '../bridge/tasks/journal.js';
import { messageOf, ServerFsError, systemCodeOf } from '../contract/errors.js';
import { isConfined } from '../contract/policy.js';
import { canOverlay } from '../copies/can-overlay.js';
import { followLoans } from '../copies/loans.js';
import { mountsOf } from '../copies/mounts.js';
import { restoreCopy } from '../copies/pack.js';
import { makeCopy, noteSetUp } from '../copies/prepare.js';
import { copyDir } from '../leases/copy-workspace.js';
import { TASK_VARIABLE } from '../leases/suspects.js';
import type { Mount } from '../linux/bubblewrap.js';
import { createProcessScope } from '../linux/guard/process-scope.js';
import type { NewCopy } from '../persistence/copies.js';
import { timestamp } from '../persistence/sql.js';
import { type ConfinedScope, confineScope } from '../sandbox/confined-scope.js';
import type { AcceptedTask } from './accepted-task.js';
import { actorIdOf, sendToCopy } from './copy-job.js';
import { type Root, waitForCleanup } from './root.js';

/** One task's stay in a private copy. */
export interface CopyVisit {
  /** Sends `enter` to the copy's actor. Throws if that refuses it. */
  readonly knock: () => void;
  /** Resolves once the copy is ready for the task. */
  readonly entered: () => Promise<void>;
  /** Safe to call twice. Resolves once the copy's actor has ended. */
  readonly leave: () => Promise<void>;
  /** What the task's sandbox shows in place of the workdir. */
  readonly mounts: (commandName?: string) => Promise<Mount[]>;
  /** Resolves with whether the set-up command's processes are proven gone. */
  readonly endSetUp: () => Promise<boolean>;
}

export function visitCopy(root: Root, task: AcceptedTask, copy: NewCopy): CopyVisit {
  const { settings, store, sandboxes, supervisor } = root;
  const { row, workspace, lease, mask, submission } = task;
  const { workdir } = workspace;
  const { copy_id: id } = copy;
  const isFirst = id === row.task_id;
  let entering: Promise<void> | undefined;
  let setUpScope: ConfinedScope | undefined;

  const overlaysWork = async (): Promise<boolean> =>
    canOverlay(await sandboxes.bubblewrap(), copyDir(settings.stateDir, id));

  async function mounts(commandName?: string): Promise<Mount[]> {
    return mountsOf(root, workspace, await followLoans(root, id), {
      hasOverlays: await overlaysWork(),
      isConfined: isConfined(workdir.sandbox, commandName),
      filters: submission.filters,
    });
  }

  async function fill(signal: AbortSignal): Promise<void> {
    const hasOverlays = await overlaysWork();
    const { filters } = submission;
    await makeCopy(
      root,
      { copy, workspace, taskPath: row.relative_cwd, hasOverlays, filters },
      signal,
    );
  }

  async function setUp(signal: AbortSignal): Promise<void> {
    const [file, ...args] = workdir.setUpCommand ?? [];
    if (file === undefined) return;
    const scope = confineScope(sandboxes, createProcessScope(lease?.forGuard(row, timestamp())), {
      workdir,
      isReadOnly: false,
      mounts,
      filters: submission.filters,
      program: { words: [file, ...args] },
      warn: (code, message) => createJournal(root, id).warn({ code, message }),
    });
    setUpScope = scope;
    signal.addEventListener('abort', () => void scope.end());
    const env = { ...settings.agentEnv, [TASK_VARIABLE]: id };
    try {
      await runSetUp({ file, args, cwd: join(workdir.root, copy.scope), env }, await scope.open());
    } finally {
      await scope.end();
    }
    await noteSetUp(root, { copy, workspace }, signal);
  }

  function throwWorded(error: unknown): never {
    if (error instanceof ServerFsError)
      throw new ServerFsError(error.code, mask.prose(error.message));
    root.log.warn('copy_failed', { task_id: row.task_id, cause: messageOf(error) });
    const cause = systemCodeOf(error) ?? 'an unexpected fault';
    throw new ServerFsError(
      'COPY_FAILED',
      `The private copy could not be made (${cause}). Check the disk of the server's state folder.`,
    );
  }

  return {
    knock() {
      const restore = async (signal: AbortSignal): Promise<void> => {
        const order = { copy: store.copies.get(id), workspace, hasOverlays: await overlaysWork() };
        await restoreCopy(root, order, signal);
      };
      const work = isFirst ? { fill, run: setUp } : { restore };
      entering = sendToCopy(root, id, {
        type: 'enter',
        takesDiscarded: submission.in_copy_of !== undefined,
        ...work,
      });
      // A task that is cancelled first never asks.
      entering.catch(() => {});
    },
    async entered() {
      await entering?.catch(throwWorded);
      store.copies.update(id, { is_untouched: 0 });
    },
    async leave() {
      if (!entering) return;
      entering = undefined;
      // The task's actor calls this in the middle of a transition, where it may not drive another.
      await Promise.resolve();
      supervisor.command(actorIdOf(id), { type: 'leave' });
      if (store.copies.get(id).state !== 'ready') await waitForCleanup(root, actorIdOf(id));
    },
    mounts,
    endSetUp: async () => setUpScope?.end() ?? true,
  };
}
