// Where a copy's files lie in the state folder.

import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { copyDir } from '../leases/copy-workspace.js';
import { DirectoryHandle } from '../linux/directory-handle.js';
import { closing } from '../linux/handle.js';
import { clearAttributes } from '../linux/xattr.js';
import type { CopyRow } from '../persistence/copies.js';

/** Holds what overlays write that is no part of the work. No alias starts with a dot. */
export const lentDir = (stateDir: string, id: string): string =>
  join(copyDir(stateDir, id), '.lent');

/** For `hasNoLink`, since the state folder may lie behind a link of the user's own. */
export const realRoot = (stateDir: string, { copy_id, root_path }: CopyRow): string =>
  join(copyDir(realpathSync.native(stateDir), copy_id), root_path);

/** A default ACL above the state folder would pass to the copy's files, and with them to the workdir. */
export function makeRoot(root: string): void {
  mkdirSync(root, { recursive: true });
  closing(DirectoryHandle.open(root), ({ fd }) => clearAttributes(fd));
}
