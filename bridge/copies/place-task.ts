// Decides whether a task runs in its workdir, in a new private copy or in an earlier task's.
import { join, relative } from 'node:path';
import { ServerFsError } from '../../contract/errors.js';
import { isWithin } from '../../files/path.js';
import { copyDir, copyWorkspace } from '../../leases/copy-workspace.js';
import { isSamePlace } from '../../leases/workspace.js';
import type { NewCopy } from '../../persistence/copies.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { createMask } from '../tasks/mask.js';
import { findFolder, type ResolvedTask, resolveTaskIn } from '../tasks/resolve-task.js';
import type { Submission } from '../tasks/submission.js';
import { assertRoom } from './disk-use.js';
import { copyToEnter } from './find-copy.js';
import { planCopy } from './plan-copy.js';
import type { CopyServices } from './services.js';

interface PlaceRequest {
  readonly id: string;
  readonly workdir: AgentWorkdir;
  readonly submission: Submission;
  /** The task that this one continues. */
  readonly earlier: TaskRow | undefined;
}

export function placeTask(
  services: CopyServices,
  { id, workdir, submission, earlier }: PlaceRequest,
): ResolvedTask {
  const { settings } = services;
  const wasIsolated = Boolean(earlier?.copy_id);
  const { isolated = wasIsolated } = submission;
  // Agents keep a session under the folder that it began in.
  if (earlier && isolated !== wasIsolated) {
    throw new ServerFsError(
      'AGENT_SESSION_NOT_RESUMABLE',
      `the task to continue ran in ${wasIsolated ? 'a private copy' : 'the workdir itself'}, and its session can go on only there. Leave out isolated, or submit a new task.`,
    );
  }
  if (!isolated) return resolveTaskIn(settings, workdir, submission);
  if (!settings.features.has('snapshots')) {
    throw new ServerFsError(
      'SNAPSHOT_UNAVAILABLE',
      'the Bridge makes private copies only with --extras (SERVERFS_EXTRA_TOOLS).',
    );
  }
  if (earlier) return resolveInCopyOf(services, earlier, workdir, submission);
  assertRoom(services, id, 1);
  const original = resolveTaskIn(settings, workdir, submission);
  const path = relative(workdir.root, original.cwd);
  return inCopy(settings.stateDir, original, planCopy(id, workdir, path), path);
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
  const copy = copyToEnter(services, earlier);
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
  const resolved = inCopy(settings.stateDir, original, copy, path);
  findFolder(resolved.workspace, path);
  return resolved;
}

function inCopy(
  stateDir: string,
  original: ResolvedTask,
  copy: NewCopy,
  path: string,
): ResolvedTask {
  const workspace = copyWorkspace(original.workspace, stateDir, copy);
  const cwd = join(workspace.root, path);
  const mask = createMask(workspace.root, cwd, original.workspace.root);
  // Otherwise git, in a copy with no repository, would use one that lies around the state folder.
  const env = { GIT_CEILING_DIRECTORIES: copyDir(stateDir, copy.copy_id) };
  return { workspace, cwd, mask, advised: { ...original.advised, path }, copy, env };
}
