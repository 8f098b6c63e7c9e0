import { constants, existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { readIfPresent, toByteString } from '../files/ignore/bytes.js';
import type { GitFolders } from '../files/ignore/git-folders.js';
import { statusOf, walk } from '../files/walk.js';

/** Git would read outside a repository's folders. The message continues "The repository". */
export class NotConfined extends Error {}

/** Refuses git folders that lead anywhere but to the object folders in `lenders`, which are real paths. */
export async function assertConfined(
  { gitDir, commonDir }: GitFolders,
  lenders: readonly string[],
): Promise<void> {
  for (const folder of new Set([gitDir, commonDir])) await assertNoLinks(folder, DATA_FOLDERS);
  for (const folder of lenders) await assertNoLinks(folder);
  for (const objects of [join(commonDir, 'objects'), ...lenders]) {
    // Only these exact spellings count, since git reads quotes, and takes `link/..` through the link.
    const allowed = lenders.flatMap((lender) => [lender, relative(objects, lender)]);
    if (alternatesOf(objects).some((line) => !allowed.includes(line)))
      throw new NotConfined(BORROWS);
  }
}

export const HAS_LINKS = 'has a symbolic link or special file in its git folder';
const BORROWS = 'borrows objects from another repository (alternates)';
const DATA_FOLDERS = ['objects', 'refs', 'reftable', 'logs', 'info'];

function alternatesOf(objects: string): string[] {
  const path = join(objects, 'info/alternates');
  if (!existsSync(path)) return [];
  const content = readIfPresent(toByteString(path));
  if (!content) throw new NotConfined(BORROWS);
  return content.toString().split('\n').filter(Boolean);
}

/** Git follows links in its own folder, and waits at a FIFO. `only` names the subfolders to enter. */
async function assertNoLinks(folder: string, only?: readonly string[]): Promise<void> {
  await walk(folder, {
    select(entry, directory) {
      const isOnTop = only !== undefined && directory.path === '';
      // Hooks are often linked, and a file system monitor keeps a socket here. Neither is opened.
      if (entry.type === 'file' || (isOnTop && entry.name === 'hooks')) return false;
      if (entry.type === 'directory') return !isOnTop || only.includes(entry.name);
      const status = statusOf(entry, directory);
      if (!status || (status.mode & constants.S_IFMT) === constants.S_IFSOCK) return false;
      throw new NotConfined(HAS_LINKS);
    },
    onUnreadable() {
      throw new NotConfined("has a folder in its git folder that the server's user cannot list");
    },
  });
}
