// Decides whether a task runs in its workdir, in a new private copy or in an earlier task's.
import { join, relative } from 'node:path';
import { ServerFsError } from '../../contract/errors.js';
import { assertRoom } from '../../copies/disk-use.js';
import { assertWhole, copyOfTask, isIsolated } from '../../copies/find-copy.js';
import { seenAt } from '../../copies/mounts.js';
import type { CopyServices } from '../../copies/services.js';
import { findGitFolders } from '../../files/ignore/git-folders.js';
import { isWithin } from '../../files/path.js';
import { copyWorkspace } from '../../leases/copy-workspace.js';
import { isInside } from '../../leases/is-inside.js';
import { isSamePlace, type Workspace, workspaceOf } from '../../leases/workspace.js';
import type { NewCopy } from '../../persistence/copies.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { findFolder, placeAt, placeIn, type TaskPlace } from './resolve-task.js';
import type { Submission } from './submission.js';

/** `host` is the task whose copy is to be shared. This holds even if that has not started. */
export function chooseIsolation(
  services: CopyServices,
  submission: Submission,
): { isolated: boolean; host: TaskRow | undefined } {
  const { settings, store } = services;
  const [owner, earlier] = [submission.in_copy_of, submission.continue_from_task_id].map((id) =>
    id ? store.tasks.get(id) : undefined,
  );
  const wasIsolated = earlier !== undefined && isIsolated(earlier);
  const { isolated = wasIsolated || owner !== undefined } = submission;
  const copies = new Set([owner, earlier].flatMap((task) => task?.copy_id ?? []));
  if (owner && (!isolated || (earlier && !wasIsolated) || copies.size > 1)) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      'in_copy_of: it cannot go with isolated: false, or with a task to continue that ran elsewhere.',
    );
  }
  // The session remembers files that only that place has.
  if (earlier && isolated !== wasIsolated) {
    throw new ServerFsError(
      'AGENT_SESSION_NOT_RESUMABLE',
      `the task to continue ran in ${wasIsolated ? 'a private copy' : 'the workdir itself'}, and its session can go on only there. Leave out isolated, or submit a new task.`,
    );
  }
  if (!isolated) return { isolated, host: undefined };
  if (!settings.features.has('copies')) {
    throw new ServerFsError(
      'SNAPSHOT_UNAVAILABLE',
      'the Bridge makes private copies only with --extras (SERVERFS_EXTRA_TOOLS).',
    );
  }
  // This throws, since that task has no copy.
  if (owner && !isIsolated(owner)) copyOfTask(services, owner);
  return { isolated, host: owner ?? earlier };
}

export function placeTask(
  services: CopyServices,
  { id, workdir, submission }: { id: string; workdir: AgentWorkdir; submission: Submission },
): TaskPlace {
  const { settings } = services;
  const { isolated, host } = chooseIsolation(services, submission);
  const original = workspaceOf(settings, workdir);
  if (!isolated) return placeIn(original, submission.path);
  if (host) return placeInCopyOf(services, host, original, submission);

  assertRoom(services, id, 1);
  const path = findFolder(original, submission.path);
  const copy = planCopy(id, workdir, path);
  return { ...placeAt(copyWorkspace(original, settings.stateDir, copy), workdir.root, path), copy };
}

/** A copy holds the task's repository or, if it is in none, its own folder. */
function planCopy(id: string, { alias, root }: AgentWorkdir, taskPath: string): NewCopy {
  const top = findGitFolders(join(root, taskPath))?.workTree;
  if (top === undefined) return { copy_id: id, scope: taskPath, root_path: alias };
  if (isInside(top, root)) return { copy_id: id, scope: relative(root, top), root_path: alias };
  // Only the workdir's part of the repository is copied, to the same place in it.
  return { copy_id: id, scope: '', root_path: join(alias, relative(top, root)) };
}

/** For one more task in the private copy that `earlier` ran in. */
export function placeInCopyOf(
  services: CopyServices,
  earlier: TaskRow,
  original: Workspace,
  { path, in_copy_of }: Submission,
): TaskPlace {
  const { alias } = original.workdir;
  const copy = copyOfTask(services, earlier);
  const bringsBack = copy.state === 'discarded' && in_copy_of !== undefined;
  if (!bringsBack) assertWhole(copy);
  if (earlier.workdir_alias !== alias || !isSamePlace(earlier, original.identity)) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      `workdir: that task's private copy is not of the folder that ${alias} names now. Submit a new task.`,
    );
  }
  if (!isWithin(path, copy.scope)) {
    throw new ServerFsError(
      'WORKDIR_PATH_NOT_FOUND',
      `the private copy holds only ${JSON.stringify(copy.scope)}, so path must be in there.`,
    );
  }
  const workspace = copyWorkspace(original, services.settings.stateDir, copy);
  if (!bringsBack) findFolder(workspace, path);
  return { ...placeAt(workspace, seenAt(workspace, copy), path), copy };
}
