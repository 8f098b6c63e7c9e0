import { type Mask, withoutLogins } from '../bridge/tasks/mask.js';
import { createProcessScope } from '../linux/guard/process-scope.js';
import { timestamp } from '../persistence/sql.js';
import { type ConfinedScope, confineScope } from '../sandbox/confined-scope.js';
import type { SandboxRequest } from '../sandbox/sandbox.js';
import type { AcceptedTask } from './accepted-task.js';
import type { CopyVisit } from './copy-visit.js';
import type { Services } from './services.js';

/** A task's programs: its agent, and in turns its check. They share its folder, mounts and lease. */
export interface TaskScopes {
  /** For the next program, once the last one's scope has ended. */
  next(program: SandboxRequest['program']): ConfinedScope;
  /** Hides the host's paths and the agents' logins. */
  readonly mask: Mask;
  /** Resolves with whether all of the task's processes are proven gone. */
  end(): Promise<boolean>;
}

export function createTaskScopes(
  { sandboxes, spareGuard, linkedObjects }: Services,
  { row, submission, workspace, root, lease, mask }: AcceptedTask,
  { visit, warn }: { visit: CopyVisit | undefined } & Pick<SandboxRequest, 'warn'>,
): TaskScopes {
  let scope: ConfinedScope | undefined;
  return {
    next(program) {
      const processes = createProcessScope(lease?.forGuard(row, timestamp()), spareGuard.take);
      scope = confineScope(sandboxes, processes, {
        workdir: { ...workspace.workdir, root },
        isReadOnly: submission.profile === 'review',
        mounts: visit && (() => visit.mounts('name' in program ? program.name : undefined)),
        linkedObjects: lease && !visit ? linkedObjects : undefined,
        filters: submission.filters,
        program,
        warn,
      });
      return scope;
    },
    mask: withoutLogins(mask, () => sandboxes.logins.all),
    async end() {
      const proofs = await Promise.all([visit?.endSetUp(), scope?.end()]);
      return !proofs.includes(false);
    },
  };
}
