import { rmdirSync } from 'node:fs';

/** For the folders that a program may have left behind, once its process tree is gone. */
export function removeIfEmpty(folders: readonly string[] = []): void {
  for (const folder of folders) {
    try {
      rmdirSync(folder);
    } catch {
      // `rmdir` refuses links and folders with content, so nobody's work can be lost.
    }
  }
}
