import { chmodSync, closeSync, constants, fstatSync, openSync, renameSync } from 'node:fs';
import { type FileHandle, lchown, mkdir, rmdir, symlink, unlink } from 'node:fs/promises';
import { pathError } from '../../files/errors.js';
import { type Entry, statOf } from '../../files/write/change-entry.js';
import { copyMetadata } from '../../files/write/metadata.js';
import { writeThroughTemp } from '../../files/write/temp-file.js';
import { descriptorPath, O_PATH } from '../../linux/open-beneath.js';
import { renameWithoutReplacing } from '../../linux/rename.js';
import type { Found } from './inspect.js';
import type { Objects } from './objects.js';
import { OWNER_RIGHTS } from './plan-undo.js';
import { type Covered, permissionsOf } from './tree.js';

/** Puts back what a snapshot saw. Only a `found` file, in place of a file, is still there. */
export async function restore(
  entry: Entry,
  objects: Objects,
  before: Covered,
  found: Found | undefined,
): Promise<void> {
  if (before.kind === 'file') {
    const replaced = found?.kind === 'file' ? found : undefined;
    return restoreFile(entry, objects.get(before.hash), before, replaced);
  }
  if (before.kind === 'link') await symlink(objects.get(before.hash), entry.at);
  else await mkdir(entry.at, OWNER_RIGHTS);
  await succeeds(lchown(entry.at, before.status.uid, before.status.gid));
}

export function remove(entry: Entry, found: Found): Promise<void> {
  if (found.kind === 'directory') return rmdir(entry.at);
  assertStillAsFound(entry, found);
  return unlink(entry.at);
}

export async function setDirectoryMode(entry: Entry, mode: number): Promise<void> {
  const fd = openSync(entry.at, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  try {
    chmodSync(descriptorPath(fd), mode);
  } finally {
    closeSync(fd);
  }
}

const SET_ID_BITS = 0o6000;

async function restoreFile(
  entry: Entry,
  bytes: Buffer,
  { status }: Covered,
  replaced: Found | undefined,
): Promise<void> {
  await writeThroughTemp(entry.parentFd, bytes, {
    mode: 0o600,
    async finish(file) {
      if (replaced) await inheritAttributes(entry, file);
      // Under another owner, setuid would lend out the rights of the wrong user.
      const isOwnerKept = await succeeds(file.chown(status.uid, status.gid));
      await file.chmod(permissionsOf(status) & ~(isOwnerKept ? 0 : SET_ID_BITS));
    },
    publish(temp) {
      if (!replaced) return renameWithoutReplacing(temp, entry.at);
      assertStillAsFound(entry, replaced);
      renameSync(temp, entry.at);
    },
  });
}

/** Snapshots hold no extended attributes, so those of the file in place are the best there is. */
async function inheritAttributes(entry: Entry, file: FileHandle): Promise<void> {
  const fd = openSync(entry.at, O_PATH | constants.O_NOFOLLOW);
  try {
    await copyMetadata({ fd, stats: fstatSync(fd, { bigint: true }) }, file, 0o600);
  } finally {
    closeSync(fd);
  }
}

/** The lease does not bind an editor. Not by revision: undo's work on a hard link changes that. */
function assertStillAsFound(entry: Entry, { stats }: Found): void {
  const now = statOf(entry);
  const facts = ['ino', 'mode', 'size', 'mtimeNs'] as const;
  if (facts.every((fact) => now[fact] === stats[fact])) return;
  throw pathError('REVISION_CONFLICT', entry.folder, entry.path, 'changed while undo was running.');
}

/** Only root may give a file away, and bytes matter more than their owner. */
const succeeds = (work: Promise<void>): Promise<boolean> =>
  work.then(
    () => true,
    () => false,
  );
