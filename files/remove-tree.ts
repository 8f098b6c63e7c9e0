import { lstatSync, rmdirSync, unlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { DirectoryHandle } from '../linux/directory-handle.js';
import type { Handle } from '../linux/handle.js';
import { walk } from './walk.js';

/**
 * Removes what a task may have written, read-only folders included. `fs.rm` goes by path, so a
 * process that swapped a folder for a link meanwhile could lead it anywhere.
 */
export async function removeTree(path: string, signal?: AbortSignal): Promise<void> {
  const status = lstatSync(path, { throwIfNoEntry: false });
  if (!status) return;
  if (!status.isDirectory()) return unlinkSync(path);
  unlock(DirectoryHandle.open(path));
  await walk<DirectoryHandle>(
    path,
    {
      enter: ({ handle }) => handle,
      visit({ name, type }, { handle }) {
        if (type === 'directory') unlock(handle.openSubdirectory(name));
        else unlinkSync(handle.pathOf(name));
        return undefined;
      },
      leave: (directory, parent) => rmdirSync(parent?.pathOf(basename(directory.path)) ?? path),
    },
    { signal },
  );
}

function unlock(directory: Handle): void {
  try {
    if ((directory.modeAndSize().mode & 0o700) !== 0o700) directory.chmod(0o700);
  } finally {
    directory.close();
  }
}
