import { assertTaskAllowed, findWorkdir } from '../../../contract/policy.js';
import type { Profile, RuntimeName } from '../../../contract/runtimes.js';
import { checkPath } from '../../../files/check-path.js';
import { resolveDirectory } from '../../../files/resolve-directory.js';
import type { AgentWorkdir } from '../../../settings/settings.js';

interface TaskPlace {
  readonly runtime: RuntimeName;
  readonly workdir: string;
  readonly path: string;
  readonly profile: Profile;
}

/** The profile of a task that names none: the most that its workdir allows. */
export const defaultProfile = (workdirs: readonly AgentWorkdir[], alias: string): Profile =>
  findWorkdir(workdirs, alias).agentMode === 'review' ? 'review' : 'workspace-write';

/** Checks a task against this server's own policy, which may be stricter than the Bridge's. */
export function checkTask<Task extends TaskPlace>(
  workdirs: readonly AgentWorkdir[],
  task: Task,
  { mayBeMissing = false } = {},
): Task {
  const workdir = findWorkdir(workdirs, task.workdir);
  assertTaskAllowed(workdir, task.runtime, task.profile);
  // A private copy may have folders that the workdir lacks, and an earlier task may make some.
  const resolve = mayBeMissing ? checkPath : resolveDirectory;
  return { ...task, path: resolve(workdir, task.path) };
}
