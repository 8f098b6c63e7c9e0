import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** In a linked work tree or a submodule, `.git` is a file that names the real folder. */
export function findGitFolders(top: string): { own: string; shared: string } | undefined {
  const named = (folder: string, file: string): string =>
    resolve(
      folder,
      readFileSync(join(folder, file), 'utf8')
        .replace(/^gitdir: /, '')
        .trim(),
    );
  try {
    const own = realpathSync(
      statSync(join(top, '.git')).isFile() ? named(top, '.git') : join(top, '.git'),
    );
    const shared = existsSync(join(own, 'commondir')) ? named(own, 'commondir') : own;
    return existsSync(join(own, 'HEAD')) ? { own, shared } : undefined;
  } catch {
    return undefined;
  }
}
