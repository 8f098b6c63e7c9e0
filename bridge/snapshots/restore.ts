import { renameSync } from 'node:fs';
import { type FileHandle, lchown, mkdir, rmdir, symlink, unlink } from 'node:fs/promises';
import { pathError } from '../../files/errors.js';
import { statOf, type Target } from '../../files/write/change-entry.js';
import { copyMetadata } from '../../files/write/metadata.js';
import { writeThroughTemp } from '../../files/write/temp-file.js';
import { renameWithoutReplacing } from '../../linux/rename.js';
import type { Found } from './inspect.js';
import type { Objects } from './objects.js';
import { OWNER_RIGHTS } from './plan-undo.js';
import { type Covered, permissionsOf } from './tree.js';

/** Puts back what a snapshot saw. Only a `found` file, in place of a file, is still there. */
export async function restore(
  target: Target,
  objects: Objects,
  before: Covered,
  found: Found | undefined,
): Promise<void> {
  if (before.kind === 'file') {
    const replaced = found?.kind === 'file' ? found : undefined;
    return restoreFile(target, objects.get(before.hash), before, replaced);
  }
  if (before.kind === 'link') await symlink(objects.get(before.hash), target.systemPath);
  else await mkdir(target.systemPath, OWNER_RIGHTS);
  await succeeds(lchown(target.systemPath, before.status.uid, before.status.gid));
}

export function remove(target: Target, found: Found): Promise<void> {
  if (found.kind === 'directory') return rmdir(target.systemPath);
  assertStillAsFound(target, found);
  return unlink(target.systemPath);
}

export async function setDirectoryMode(target: Target, mode: number): Promise<void> {
  const handle = target.parent.openSubdirectory(target.name);
  try {
    handle.chmod(mode);
  } finally {
    handle.close();
  }
}

const SET_ID_BITS = 0o6000;

async function restoreFile(
  target: Target,
  bytes: Buffer,
  { status }: Covered,
  replaced: Found | undefined,
): Promise<void> {
  await writeThroughTemp(target.parent, bytes, {
    mode: 0o600,
    async finish(file) {
      if (replaced) await inheritAttributes(target, file);
      // Under another owner, setuid would lend out the rights of the wrong user.
      const isOwnerKept = await succeeds(file.chown(status.uid, status.gid));
      await file.chmod(permissionsOf(status) & ~(isOwnerKept ? 0 : SET_ID_BITS));
    },
    publish(temp) {
      if (!replaced) return renameWithoutReplacing(temp, target.systemPath);
      assertStillAsFound(target, replaced);
      renameSync(temp, target.systemPath);
    },
  });
}

/** Snapshots hold no extended attributes, so those of the file in place are the best there is. */
async function inheritAttributes(target: Target, file: FileHandle): Promise<void> {
  const handle = target.parent.openEntry(target.name);
  try {
    await copyMetadata({ handle, stats: handle.stat() }, file, 0o600);
  } finally {
    handle.close();
  }
}

/** The lease does not bind an editor. Not by revision: undo's work on a hard link changes that. */
function assertStillAsFound(target: Target, { stats }: Found): void {
  const now = statOf(target);
  const facts = ['ino', 'mode', 'size', 'mtimeNs'] as const;
  if (facts.every((fact) => now[fact] === stats[fact])) return;
  throw pathError(
    'REVISION_CONFLICT',
    target.folder,
    target.path,
    'changed while undo was running.',
  );
}

/** Only root may give a file away, and bytes matter more than their owner. */
const succeeds = (work: Promise<void>): Promise<boolean> =>
  work.then(
    () => true,
    () => false,
  );
