import { chownSync, statfsSync } from 'node:fs';
import { DirectoryHandle } from '../linux/directory-handle.js';
import { closing } from '../linux/handle.js';

const OVERLAYFS = 0x794c_7630;

/**
 * Tells a folder from any other that has, or had, its path. `null` if nothing is there.
 *
 * A new folder often gets the inode of one that was just deleted, so the time of birth is part of
 * it. The device number is not, since it can change at a reboot.
 */
export function readFolderId(root: string): string | null {
  try {
    const { inode, bornAt } = closing(DirectoryHandle.open(root), (top) => top.statusOf('.'));
    return `${inode}:${bornAt ?? ''}`;
  } catch {
    return null;
  }
}

/**
 * A folder of a container's image is copied at the first write in it, which gives it a new time of
 * birth. A `chown` that changes nothing causes that copy now, so that the id stays the same
 * afterwards.
 */
export function settleFolderId(root: string): void {
  try {
    if (statfsSync(root).type === OVERLAYFS) chownSync(root, -1, -1);
  } catch {
    // If this fails, nothing can be written there either, so the id will not change.
  }
}
