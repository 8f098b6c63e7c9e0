import { existsSync, readdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { copiesDir } from './copy-at.js';
import type { LeasedFolder } from './folder-lock.js';
import { acquireLease, type Lease, markersOver } from './lease.js';
import { removeMarker } from './marker.js';
import type { Workspace } from './workspace.js';

export { copiesDir };

export const copyDir = (stateDir: string, id: string): string => join(copiesDir(stateDir), id);

/** The folder that a private copy's lease is on. */
export const copyFolder = (stateDir: string, id: string): LeasedFolder => ({
  alias: 'the private copy',
  root: copyDir(stateDir, id),
  isCopy: true,
});

/**
 * The workspace of a task that runs in a private copy of `original`. Its paths are the workdir's,
 * so filters, masks and snapshots need know nothing of copies. Its lease leaves the workdir free.
 */
export function copyWorkspace(
  original: Workspace,
  stateDir: string,
  copy: { readonly copy_id: string; readonly root_path: string },
): Workspace {
  return {
    ...original,
    root: join(copyDir(stateDir, copy.copy_id), copy.root_path),
    isAtRoot: () => true,
    acquireLease: (taskId) => leaseCopy(stateDir, copy.copy_id, { taskId, despiteMarker: false }),
  };
}

/**
 * By default, whether or not the last guard was killed. A copy is leased before it is made and
 * until it has been removed, so the lease makes its folder, and leaves nothing of an empty one.
 */
export function leaseCopy(
  stateDir: string,
  id: string,
  { taskId, despiteMarker = true }: { taskId?: string | undefined; despiteMarker?: boolean } = {},
): Lease {
  const folder = copyFolder(stateDir, id);
  for (const path of [copiesDir(stateDir), folder.root]) ensurePrivateDir(path, 'STATE_UNUSABLE');
  const lease = acquireLease(stateDir, folder, { kind: 'sole', taskId }, { despiteMarker });
  let isHeld = true;
  return {
    ...lease,
    release() {
      if (isHeld) removeIfEmpty(stateDir, folder);
      isHeld = false;
      lease.release();
    },
  };
}

/** A copy is leased just before it is stored, so a killed Bridge can leave a folder with no copy. */
export function removeEmptyCopyDirs(stateDir: string, except: readonly string[]): void {
  const ids = existsSync(copiesDir(stateDir)) ? readdirSync(copiesDir(stateDir)) : [];
  for (const id of ids) if (!except.includes(id)) removeIfEmpty(stateDir, copyFolder(stateDir, id));
}

function removeIfEmpty(stateDir: string, folder: LeasedFolder): void {
  try {
    if (existsSync(folder.root)) rmdirSync(folder.root);
    for (const { task_id } of markersOver(stateDir, folder)) removeMarker(stateDir, task_id);
  } catch {
    // `rmdir` refuses a folder that holds a copy.
  }
}
