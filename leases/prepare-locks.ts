import { closeSync, constants, fchmodSync, fchownSync, fstatSync, openSync } from 'node:fs';
import { messageOf, ServerFsError } from '../contract/errors.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { readBootId } from '../linux/processes.js';
import { ALL_SLOTS, lockPath } from './lock-file.js';
import { clearMarker, markerDir, readMarkers } from './marker.js';

/** Makes the lock files. Existing ones are kept, as a guard or a container may have them open. */
export function prepareLocks(lockDir: string, gid: number | undefined): void {
  ensurePrivateDir(lockDir, 'LOCK_PATH_UNSAFE', gid);
  ensurePrivateDir(markerDir(lockDir), 'LOCK_PATH_UNSAFE', gid);
  for (const slot of ALL_SLOTS) ensureLockFile(lockPath(lockDir, slot), gid);
  clearMarkersOfEarlierBoots(lockDir);
}

function ensureLockFile(path: string, gid: number | undefined): void {
  const { O_RDONLY, O_CREAT, O_NOFOLLOW, O_NONBLOCK } = constants;
  let fd: number | undefined;
  try {
    fd = openSync(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0o600);
    if (!fstatSync(fd).isFile()) throw new Error('it is not a regular file');
    if (gid !== undefined) fchownSync(fd, -1, gid);
    fchmodSync(fd, gid === undefined ? 0o600 : 0o640);
  } catch (error) {
    throw new ServerFsError(
      'LOCK_PATH_UNSAFE',
      `remove the lock file ${path}: ${messageOf(error)}`,
    );
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** A power cut leaves the marker behind. After a reboot its agent cannot be running. */
function clearMarkersOfEarlierBoots(lockDir: string): void {
  for (const { slot, boot_id } of readMarkers(lockDir)) {
    if (boot_id !== undefined && boot_id !== readBootId()) clearMarker(lockDir, slot);
  }
}
