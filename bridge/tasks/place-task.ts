// Decides whether a task runs in its workdir, in a new private copy or in an earlier task's.
import { join, relative } from 'node:path';
import { ServerFsError } from '../../contract/errors.js';
import { assertRoom } from '../../copies/disk-use.js';
import { assertWhole, copyOfTask } from '../../copies/find-copy.js';
import { seenAt } from '../../copies/mounts.js';
import type { CopyServices } from '../../copies/services.js';
import { findGitFolders } from '../../files/ignore/git-folders.js';
import { isWithin } from '../../files/path.js';
import { copyWorkspace } from '../../leases/copy-workspace.js';
import { isInside } from '../../leases/is-inside.js';
import { isSamePlace, type Workspace } from '../../leases/workspace.js';
import type { NewCopy } from '../../persistence/copies.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { createMask } from './mask.js';
import { findFolder, type ResolvedTask, resolveTaskIn } from './resolve-task.js';
import type { Submission } from './submission.js';

/** A task in the queue has no copy yet, but its manifest says whether it will. */
export const isIsolated = ({ copy_id, manifest_json }: TaskRow): boolean =>
  copy_id !== null || manifest_json?.isolated === true;

/** `host` is the task whose copy is to be shared. This holds even if that has not started. */
export function chooseIsolation(
  services: CopyServices,
  submission: Submission,
): { isolated: boolean; host: TaskRow | undefined } {
  const { settings, store } = services;
  const [owner, earlier] = [submission.inCopyOf, submission.continueFrom].map((id) =>
    id === null ? undefined : store.tasks.get(id),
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
): ResolvedTask {
  const { settings } = services;
  const { isolated, host } = chooseIsolation(services, submission);
  if (!isolated) return resolveTaskIn(settings, workdir, submission);
  if (host) return resolveInCopyOf(services, host, workdir, submission);

  assertRoom(services, id, 1);
  const original = resolveTaskIn(settings, workdir, submission);
  const path = relative(workdir.root, original.cwd);
  const copy = planCopy(id, workdir, path);
  const workspace = copyWorkspace(original.workspace, settings.stateDir, copy);
  return inCopy(original, { workspace, copy, root: workdir.root, path });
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
export function resolveInCopyOf(
  services: CopyServices,
  earlier: TaskRow,
  workdir: AgentWorkdir,
  submission: Submission,
): ResolvedTask {
  const { settings } = services;
  const { path } = submission;
  if (earlier.copy_id === null && isIsolated(earlier)) {
    const message = `task ${earlier.task_id} has not started, so it has no private copy.`;
    throw new ServerFsError('AGENT_TASK_NOT_FINISHED', message);
  }
  const copy = copyOfTask(services, earlier);
  const bringsBack = copy.state === 'discarded' && submission.inCopyOf !== null;
  if (!bringsBack) assertWhole(copy);
  const original = resolveTaskIn(settings, workdir, { ...submission, path: '' });
  if (
    earlier.workdir_alias !== workdir.alias ||
    !isSamePlace(earlier, original.workspace.identity)
  ) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      `workdir: that task's private copy is not of the folder that ${workdir.alias} names now. Submit a new task.`,
    );
  }
  if (!isWithin(path, copy.scope)) {
    throw new ServerFsError(
      'WORKDIR_PATH_NOT_FOUND',
      `the private copy holds only ${JSON.stringify(copy.scope)}, so path must be in there.`,
    );
  }
  const workspace = copyWorkspace(original.workspace, settings.stateDir, copy);
  if (!bringsBack) findFolder(workspace, path);
  return inCopy(original, { workspace, copy, root: seenAt(workspace, copy), path });
}

/** `root` is where the task sees the copy. */
function inCopy(
  { advised }: ResolvedTask,
  {
    workspace,
    copy,
    root,
    path,
  }: { workspace: Workspace; copy: NewCopy; root: string; path: string },
): ResolvedTask {
  const cwd = join(root, path);
  return { workspace, root, cwd, mask: createMask(root, cwd), advised: { ...advised, path }, copy };
}
