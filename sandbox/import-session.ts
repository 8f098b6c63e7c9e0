// A task that ran outside the sandbox left its session in the user's own folder, among those of
// other projects. To continue it, that one session is brought in.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { walk } from '../files/walk.js';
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

/** Copies each file that has `name` in its path, unless the private folder has it already. */
export async function copySessionFiles(folder: PlacedFolder, name: string): Promise<void> {
  const { real, sessions } = folder;
  if (sessions === undefined || !existsSync(join(real, sessions))) return;
  const paths: string[] = [];
  await walk(
    real,
    {
      select({ path, type }) {
        if (type === 'file' && path.includes(name)) paths.push(path);
        return type === 'directory';
      },
    },
    { start: sessions },
  );
  for (const path of paths) createBeneath(folder.private, path, readFileSync(join(real, path)));
}

/** No link is followed, since earlier tasks could write in `root`. */
function createBeneath(root: string, path: string, content: Buffer): void {
  let directory = DirectoryHandle.open(root);
  try {
    for (const name of dirname(path).split('/')) {
      mkdirSync(directory.pathOf(name), { recursive: true });
      const parent = directory;
      directory = parent.openSubdirectory(name);
      parent.close();
    }
    const name = path.slice(path.lastIndexOf('/') + 1);
    if (!directory.names().includes(name)) directory.createFile(name, content, 0o600);
  } finally {
    directory.close();
  }
}
