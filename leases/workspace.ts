import { ServerFsError } from '../contract/errors.js';
import type { AgentWorkdir, BridgeSettings, Folder } from '../settings/settings.js';
import { readFolderId, settleFolderId } from './folder-id.js';
import type { LeasedFolder } from './folder-lock.js';
import { isInside } from './is-inside.js';
import { acquireLease, type Lease } from './lease.js';

export type { Lease };

/**
 * The folder that a task runs in. Its `root` is what the agent, the snapshots and undo work on, and
 * need not be its workdir's: callers know nothing of slots, locks or how it was found.
 */
export interface Workspace extends Folder {
  /** The workdir that the task was submitted to, whose policy applies. */
  readonly workdir: AgentWorkdir;
  readonly identity: WorkspaceIdentity & { readonly workdir_root: string };
  /**
   * Never waits. Throws `WORKDIR_BUSY` or `WORKDIR_RECOVERY_REQUIRED` if it is not free. Whoever is
   * refused while the lease is held is told `taskId`.
   */
  acquireLease(taskId?: string): Lease;
  /** False if the folder has since been moved or deleted, even if another now has its path. */
  isAtRoot(): boolean;
}

/** The columns stored with a task, by which a later Bridge finds its workspace again. */
export interface WorkspaceIdentity {
  readonly workdir_alias: string;
  readonly workdir_slot: number;
  /** The Python ServerFS did not store it. */
  readonly workdir_root: string | null;
  /** From `readFolderId`. Tasks stored in database format 2 or earlier have none. */
  readonly folder_id: string | null;
}

export type LeaseSettings = Pick<BridgeSettings, 'stateDir' | 'workdirs'>;

/** The workspace of a task that runs in the workdir itself. */
export function workspaceOf(settings: LeaseSettings, workdir: AgentWorkdir): Workspace {
  const { alias, root, filters, reservedPaths, slot } = workdir;
  if (!workdir.readOnly) settleFolderId(root);
  const folderId = readFolderId(root);
  const isAtRoot = (): boolean => readFolderId(root) === folderId;
  return {
    alias,
    root,
    filters,
    reservedPaths,
    workdir,
    identity: { workdir_alias: alias, workdir_slot: slot, workdir_root: root, folder_id: folderId },
    isAtRoot,
    acquireLease(taskId) {
      const folder = withInnerWorkdirs(workdir, settings.workdirs);
      if (isAtRoot()) return acquireLease(settings.stateDir, folder, { kind: 'sole', taskId });
      throw new ServerFsError(
        'WORKDIR_PATH_NOT_FOUND',
        `${alias} no longer names the folder that it did when this call began. Look at it again.`,
      );
    },
  };
}

/** Where a stored task ran. `undefined` if the settings no longer have that folder. */
export function findWorkspace(
  settings: LeaseSettings,
  task: WorkspaceIdentity,
): Workspace | undefined {
  const workdir = settings.workdirs.find((candidate) => ranIn(task, candidate));
  const workspace = workdir && workspaceOf(settings, workdir);
  return workspace && hasSameFolderId(task, workspace.identity) ? workspace : undefined;
}

/**
 * Whether a task belongs to this workdir's history. The alias is not enough, since it can be given
 * to another folder between two runs: the workdir must have the task's path, or its moved folder.
 */
export const ranIn = (task: WorkspaceIdentity, { alias, slot, root }: AgentWorkdir): boolean =>
  task.workdir_alias === alias &&
  (hasSamePath(task, slot, root) ||
    (task.folder_id !== null && task.folder_id === readFolderId(root)));

/** The same folder at the same path, as an agent's session needs, since it remembers paths. */
export const isSamePlace = (task: WorkspaceIdentity, now: Workspace['identity']): boolean =>
  hasSamePath(task, now.workdir_slot, now.workdir_root) && hasSameFolderId(task, now);

const hasSamePath = (task: WorkspaceIdentity, slot: number, root: string): boolean =>
  task.workdir_root === null ? task.workdir_slot === slot : task.workdir_root === root;

const hasSameFolderId = (task: WorkspaceIdentity, now: WorkspaceIdentity): boolean =>
  task.folder_id === null || task.folder_id === now.folder_id;

export const withInnerWorkdirs = (
  { alias, root }: LeasedFolder,
  workdirs: readonly AgentWorkdir[],
): LeasedFolder => ({
  alias,
  root,
  inner: workdirs.map((each) => each.root).filter((each) => each !== root && isInside(each, root)),
});
