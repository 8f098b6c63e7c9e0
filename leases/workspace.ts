import type { LeaseToHold } from '../linux/guard/start-guard.js';
import type { AgentWorkdir, BridgeSettings, Folder } from '../settings/settings.js';
import { isInside } from './is-inside.js';
import { acquireLease } from './lease.js';
import { formatMarker, type MarkedTask, markerPath } from './marker.js';

/** The folder that a task runs in. Its `root` is what the agent, the snapshots and undo work on. */
export interface Workspace extends Folder {
  /** The workdir that the task was submitted to, whose policy applies. */
  readonly workdir: AgentWorkdir;
  readonly identity: WorkspaceIdentity & { readonly workdir_root: string };
  /**
   * Never waits. Throws `WORKDIR_BUSY` or `WORKDIR_RECOVERY_REQUIRED` if it is not free. Whoever is
   * refused while the lease is held is told `taskId`.
   */
  acquireLease(taskId?: string): Lease;
}

/** The columns stored with a task, by which a later Bridge finds its workspace again. */
export interface WorkspaceIdentity {
  readonly workdir_alias: string;
  readonly workdir_slot: number;
  /** The Python ServerFS did not store it. */
  readonly workdir_root: string | null;
}

/** The right to write in a workspace. Nothing else writes there until it is released. */
export interface Lease {
  /** What the task's guard needs to keep the lease until the agent is gone, if the Bridge dies. */
  forGuard(task: MarkedTask, now: string): LeaseToHold;
  /** Safe to call twice. */
  release(): void;
}

export type LeaseSettings = Pick<BridgeSettings, 'lockDir' | 'allowedPeerGid' | 'workdirs'>;

/** The workspace of a task that runs in the workdir itself. */
export function workspaceOf(settings: LeaseSettings, workdir: AgentWorkdir): Workspace {
  const { alias, root, filters, reservedPaths, slot } = workdir;
  return {
    alias,
    root,
    filters,
    reservedPaths,
    workdir,
    identity: { workdir_alias: alias, workdir_slot: slot, workdir_root: root },
    acquireLease: (taskId) => leaseWorkdir(settings, workdir, taskId),
  };
}

/** Where a stored task ran. `undefined` if the settings no longer have that folder. */
export function findWorkspace(
  settings: LeaseSettings,
  task: WorkspaceIdentity,
): Workspace | undefined {
  const workdir = settings.workdirs.find((candidate) => ranIn(task, candidate));
  return workdir && workspaceOf(settings, workdir);
}

/**
 * The alias is not enough, since it can be given to another folder between two runs. So the root
 * must match too or, for a task stored without one, the slot.
 */
export const ranIn = (task: WorkspaceIdentity, workdir: AgentWorkdir): boolean =>
  task.workdir_alias === workdir.alias &&
  (task.workdir_root === null
    ? task.workdir_slot === workdir.slot
    : task.workdir_root === workdir.root);

function leaseWorkdir(settings: LeaseSettings, workdir: AgentWorkdir, taskId?: string): Lease {
  const { lockDir, workdirs, allowedPeerGid: gid } = settings;
  const { slot, root } = workdir;
  const overlapping = workdirs.filter(
    (other) => other.slot !== slot && (isInside(root, other.root) || isInside(other.root, root)),
  );
  const lock = acquireLease(lockDir, workdir, { kind: 'sole', taskId }, overlapping);
  return {
    forGuard: (task, now) => ({
      fds: lock.fds,
      marker: { path: markerPath(lockDir, slot), content: formatMarker(workdir, task, now), gid },
    }),
    release: () => lock.release(),
  };
}
