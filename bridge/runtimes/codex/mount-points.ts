import { existsSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { join } from 'node:path';

const PROTECTED_NAMES = ['.git', '.codex', '.agents', '.aws'];

/**
 * While a command runs, Codex's sandbox keeps an empty folder at each protected name that `cwd`
 * lacks, and a command that is cut short can leave them there. Returns the way to remove those.
 */
export function watchMountPoints(cwd: string): () => Promise<void> {
  const absent = PROTECTED_NAMES.map((name) => join(cwd, name)).filter((path) => !existsSync(path));
  // `rmdir` refuses links and folders with content, so nobody's work can be lost.
  return async () => {
    await Promise.allSettled(absent.map((path) => rmdir(path)));
  };
}
