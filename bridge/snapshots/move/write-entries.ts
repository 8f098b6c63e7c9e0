// The writes of a move, each to one name in an open directory.
import {
  closeSync,
  fchmodSync,
  fchownSync,
  lchownSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { type ServerFsError, systemCodeOf } from '../../../contract/errors.js';
import { pathError } from '../../../files/errors.js';
import { joinPath, nameOf, parentOf } from '../../../files/path.js';
import type { DirectoryHandle } from '../../../linux/directory-handle.js';
import { renameWithoutReplacing } from '../../../linux/rename.js';
import { copyAttributes } from '../../../linux/xattr.js';
import { type Content, hashOf } from '../objects.js';
import { permissionsOf } from '../tree.js';
import { type Found, isSameFile } from './inspect.js';
import { type Creation, OWNER_RIGHTS, type Removal } from './plan-move.js';
import type { Site } from './site.js';

/** It follows from the path, so that a later run finds what a killed one left without a listing. */
export const tempPathOf = (path: string): string =>
  joinPath(parentOf(path), `.serverfs-tmp-${hashOf(path).slice(0, 16)}`);

export function remove(site: Site, parent: DirectoryHandle, { path, found }: Removal): void {
  if (found.kind === 'directory') return rmdirSync(parent.pathOf(nameOf(path)));
  assertStillAsFound(site, parent, path, found);
  unlinkSync(parent.pathOf(nameOf(path)));
}

/** A link to `target` or, without one, a directory. */
export function create(parent: DirectoryHandle, { path, to }: Creation, target?: Buffer): void {
  const systemPath = parent.pathOf(nameOf(path));
  if (target) symlinkSync(target, systemPath);
  else mkdirSync(systemPath, OWNER_RIGHTS);
  succeeds(() => lchownSync(systemPath, to.status.uid, to.status.gid));
}

const SET_ID_BITS = 0o6000;

/** Writes a file whole under a temporary name. Gives its descriptor, for the caller to flush. */
export async function writeTemp(
  parent: DirectoryHandle,
  tempName: string,
  { path, to, found }: Creation,
  content: Content,
): Promise<number> {
  const fd = createFile(parent, tempName);
  try {
    if (Buffer.isBuffer(content)) writeFileSync(fd, content);
    else for await (const chunk of content) writeFileSync(fd, chunk);
    // A change of owner clears setuid bits and capabilities, so it comes first.
    const isOwnerKept = succeeds(() => fchownSync(fd, to.status.uid, to.status.gid));
    if (found?.kind === 'file') inheritAttributes(parent, nameOf(path), fd);
    // Under another owner, setuid would lend out the rights of the wrong user.
    fchmodSync(fd, permissionsOf(to.status) & ~(isOwnerKept ? 0 : SET_ID_BITS));
    return fd;
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

/** Gives a temporary file its real name. Only a `found` file can still be there. */
export function publish(
  site: Site,
  parent: DirectoryHandle,
  tempName: string,
  { path, found }: Creation,
): void {
  const [temp, target] = [parent.pathOf(tempName), parent.pathOf(nameOf(path))];
  if (found?.kind !== 'file') return renameWithoutReplacing(temp, target);
  assertStillAsFound(site, parent, path, found);
  renameSync(temp, target);
}

function createFile(parent: DirectoryHandle, name: string): number {
  try {
    return openSync(parent.pathOf(name), 'wx', 0o600);
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error;
    unlinkSync(parent.pathOf(name));
    return openSync(parent.pathOf(name), 'wx', 0o600);
  }
}

/** Snapshots hold no extended attributes, so those of the file in place are the best there is. */
function inheritAttributes(parent: DirectoryHandle, name: string, fd: number): void {
  const handle = parent.openEntry(name);
  try {
    copyAttributes(handle, { fd });
  } finally {
    handle.close();
  }
}

/** The lease does not bind an editor. */
function assertStillAsFound(site: Site, parent: DirectoryHandle, path: string, found: Found): void {
  if (!isSameFile(parent.statusOf(nameOf(path)), found.status)) throw changedMeanwhile(site, path);
}

export const changedMeanwhile = ({ folder, show }: Site, path: string): ServerFsError =>
  pathError('REVISION_CONFLICT', folder, show(path), 'was saved by someone else just now.');

/** Only root may give a file away, and bytes matter more than their owner. */
export function succeeds(work: () => void): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
