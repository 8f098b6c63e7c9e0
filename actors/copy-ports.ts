import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { measureCopy } from '../bridge/copies/disk-use.js';
import { hasLostHistory } from '../bridge/copies/git-work.js';
import { makeCopy, noteLacks } from '../bridge/copies/make-copy.js';
import { topsOf } from '../bridge/copies/plan-copy.js';
import { removeCopy } from '../bridge/copies/remove-copy.js';
import { runSetUp } from '../bridge/copies/set-up-copy.js';
import type { Journal } from '../bridge/tasks/journal.js';
import { addWarning } from '../bridge/tasks/warnings.js';
import { messageOf, ServerFsError, systemCodeOf } from '../contract/errors.js';
import { TASK_VARIABLE } from '../leases/suspects.js';
import { writable } from '../linux/bubblewrap.js';
import { createProcessScope } from '../linux/guard/process-scope.js';
import type { CopyPorts } from '../machines/task/types.js';
import { timestamp } from '../persistence/sql.js';
import { type ConfinedScope, confineScope } from '../sandbox/confined-scope.js';
import type { Services } from './services.js';
import type { AcceptedTask } from './task-job.js';

export interface CopyBinding extends CopyPorts {
  /** Ends the set-up command's processes. Resolves with whether they are proven gone. */
  readonly endSetUp: () => Promise<boolean>;
  /** For a crashed actor, which aborts none of its steps. Resolves once the copier has ended. */
  readonly stopPreparing: () => Promise<unknown>;
  /** Before a later task in a copy: warns if git no longer works there. */
  readonly checkHistory: (signal: AbortSignal) => Promise<void>;
  /** After any task in a copy: notes its size, and frees the memory that described it. */
  readonly measureAfterTask: (signal: AbortSignal) => Promise<void>;
}

const HISTORY_LOST = {
  code: 'copy_history_lost',
  message:
    'Git may fail in the private copy, which reads its history from the original repository. That has been moved, replaced or pruned since. The files are whole, and apply_agent_task does not need the history. If this job needs git, put the repository back or submit a new task.',
};

/** Binds those of the task machine's ports that work on a private copy. */
export function bindCopyPorts(
  services: Services,
  task: AcceptedTask,
  journal: Journal,
): CopyBinding {
  const { settings, store, snapshots } = services;
  const { row, workspace, lease, mask, submission, copy } = task;
  const id = row.task_id;
  const crashed = new AbortController();
  const orCrash = (signal: AbortSignal): AbortSignal => AbortSignal.any([signal, crashed.signal]);
  let scope: ConfinedScope | undefined;
  let copying: Promise<string[]> | undefined;
  const request = copy && {
    copy,
    workspace,
    taskPath: row.relative_cwd,
    filters: submission.filters,
  };

  function throwWorded(error: unknown): never {
    if (error instanceof ServerFsError)
      throw new ServerFsError(error.code, mask.prose(error.message));
    services.log.warn('copy_failed', { task_id: id, cause: messageOf(error) });
    const cause = systemCodeOf(error) ?? 'an unexpected fault';
    throw new ServerFsError(
      'COPY_FAILED',
      `The private copy could not be made (${cause}). Check the disk of the server's state folder.`,
    );
  }

  async function setUp(signal: AbortSignal): Promise<void> {
    const [file, ...args] = workspace.workdir.setUpCommand ?? [];
    if (file !== undefined) {
      scope = confineScope(
        services.sandboxes,
        createProcessScope(lease?.forGuard(row, timestamp())),
        {
          workdir: workspace.workdir,
          isReadOnly: false,
          mounts: copy && [writable(topsOf(workspace, copy).folder)],
          filters: submission.filters,
          program: { words: [file, ...args] },
          warn: (code, message) => addWarning(store, id, { code, message }),
        },
      );
      const cwd = join(workspace.root, copy?.scope ?? '');
      await runSetUp(
        { file, args, cwd, env: { ...settings.agentEnv, ...task.env, [TASK_VARIABLE]: id } },
        await scope.open(),
      );
      const stillLacking = (await copying)?.filter(
        (path) => !existsSync(join(workspace.root, path)),
      );
      if (request && stillLacking) noteLacks(services, request, stillLacking);
      await measureCopy(services, id, signal);
      await snapshots.capture(workspace, id, 'before', signal, { taskPath: row.relative_cwd });
    }
    signal.throwIfAborted();
    // A failed first snapshot fails the task here, since its work could never be applied.
    const coverage = snapshots.viewOf(id);
    if (!coverage || coverage.coverage === 'unavailable') {
      throw new ServerFsError(
        'COPY_FAILED',
        `The private copy could not be described. ${coverage?.reason ?? ''}`,
      );
    }
    journal.undoCovers(coverage);
    store.commitToDisk(() => store.copies.update(id, { state: 'ready' }));
  }

  return {
    async makeCopy(signal) {
      if (!request) return;
      copying = makeCopy(services, request, orCrash(signal));
      await copying.catch(throwWorded);
    },
    setUpCopy: (signal) => setUp(orCrash(signal)).catch(throwWorded),
    async removeCopy() {
      await Promise.allSettled([copying]);
      await removeCopy(services, id);
    },
    endSetUp: async () => scope?.end() ?? true,
    stopPreparing() {
      crashed.abort();
      return Promise.allSettled([copying]);
    },
    async checkHistory(signal) {
      if (!copy || copy.copy_id === id) return;
      const repository = join(topsOf(workspace, copy).folder, copy.scope);
      if (await hasLostHistory(repository, signal)) addWarning(store, id, HISTORY_LOST);
    },
    async measureAfterTask(signal) {
      if (!copy) return;
      snapshots.store.dropBaseline(workspace.root);
      await measureCopy(services, copy.copy_id, signal);
    },
  };
}
