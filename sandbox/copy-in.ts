// An agent's own folder holds what it knows of every project. A task gets copies of its own part.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Entry, walk } from '../files/walk.js';
import { DirectoryHandle } from '../linux/directory-handle.js';
import type { PlacedFolder } from './agent-folders.js';

const recordOf = (store: string, storedId: string): string =>
  join(store, 'sessions', createHash('sha256').update(storedId).digest('hex'));

/** Notes that a session is in the private folders of `store`. */
export function recordSession(store: string, storedId: string): void {
  mkdirSync(join(store, 'sessions'), { recursive: true });
  writeFileSync(recordOf(store, storedId), '');
}

export const hasSession = (store: string, storedId: string): boolean =>
  existsSync(recordOf(store, storedId));

/** For continuing a task that ran outside the sandbox: each file that has `name` in its path. */
export async function copySessionFiles(folder: PlacedFolder, name: string): Promise<void> {
  for (const path of await filesIn(folder.real, folder.sessions))
    if (path.includes(name)) copyIn(folder, path, 'keep');
}

/** What the agent has noted about the project in the user's own sessions. */
export async function copyNotes(folder: PlacedFolder, root: string): Promise<void> {
  try {
    for (const path of await filesIn(folder.real, folder.notesOn?.(root)))
      copyIn(folder, path, 'replace');
  } catch {
    // An earlier task may have put a link in their place, which must not stop every later one.
  }
}

async function filesIn(real: string, start: string | undefined): Promise<string[]> {
  const paths: string[] = [];
  const select = ({ path, type }: Entry): boolean => {
    if (type === 'file') paths.push(path);
    return type === 'directory';
  };
  if (start !== undefined && existsSync(join(real, start))) await walk(real, { select }, { start });
  return paths;
}

/** No link is followed, since earlier tasks could write in the private folder. */
function copyIn(folder: PlacedFolder, path: string, ifThere: 'keep' | 'replace'): void {
  let directory = DirectoryHandle.open(folder.private);
  try {
    for (const name of dirname(path).split('/')) {
      mkdirSync(directory.pathOf(name), { recursive: true });
      const parent = directory;
      directory = parent.openSubdirectory(name);
      parent.close();
    }
    const name = basename(path);
    if (ifThere === 'replace') rmSync(directory.pathOf(name), { force: true });
    if (!directory.names().includes(name))
      directory.createFile(name, readFileSync(join(folder.real, path)), 0o600);
  } finally {
    directory.close();
  }
}
