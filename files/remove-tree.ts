import { lstatSync, rmdirSync, unlinkSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { DirectoryHandle } from '../linux/directory-handle.js';
import { closing, type Handle } from '../linux/handle.js';
import { walk } from './walk.js';

/**
 * Removes what a task may have written, read-only folders included. `fs.rm` goes by path, so a
 * process that swapped a folder for a link meanwhile could lead it anywhere.
 */
export async function removeTree(path: string): Promise<void> {
  if (!lstatSync(path, { throwIfNoEntry: false })) return;
  const parent = DirectoryHandle.open(dirname(path), { followLink: true });
  try {
    await removeEntry(parent, basename(path));
  } finally {
    parent.close();
  }
}

/** As `removeTree`, for an entry of an open directory. */
export async function removeEntry(parent: DirectoryHandle, name: string): Promise<void> {
  if (!lstatSync(parent.pathOf(name)).isDirectory()) return unlinkSync(parent.pathOf(name));
  closing(parent.openSubdirectory(name), unlock);
  await walk<DirectoryHandle>(
    `${parent.path}/.`,
    {
      enter: ({ handle }) => handle,
      visit({ name, type }, { handle }) {
        if (type === 'directory') closing(handle.openSubdirectory(name), unlock);
        else unlinkSync(handle.pathOf(name));
        return undefined;
      },
      leave: ({ path }, above = parent) => rmdirSync(above.pathOf(basename(path))),
    },
    { start: name },
  );
}

function unlock(directory: Handle): void {
  if ((directory.modeAndSize().mode & 0o700) !== 0o700) directory.chmod(0o700);
}
