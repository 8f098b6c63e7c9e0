import { inspectLease } from '../../leases/blocked.js';
import type { Folder } from '../../settings/settings.js';
import { commandLine } from '../find-settings.js';
import { type Finding, fail, ok } from './finding.js';

/** Whether a task could have the workdir's lease. */
export function checkLock(stateDir: string, workdir: Folder): Finding {
  const { alias, root } = workdir;
  const check = `lock ${alias}`;
  const state = inspectLease(stateDir, workdir);
  if (state === 'not lockable') {
    return fail(
      check,
      `${root} cannot be locked, so no task can write there.`,
      'Let this user list the folder, and keep it on a file system that has locks.',
    );
  }
  if (state === 'blocked') {
    return fail(
      check,
      `${alias} is blocked: nothing proves that its last agent has stopped.`,
      `Run \`${commandLine('recover', alias)}\`.`,
    );
  }
  return ok(check, state === 'held' ? 'held by a running task' : 'not blocked');
}
