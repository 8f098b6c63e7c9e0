import { hasEscapes } from '../linux/names.js';
import type { Folder } from '../settings/settings.js';
import { checkPath } from './check-path.js';
import { pathError } from './errors.js';
import { openDirectory } from './open.js';

/** The normalised path of a directory that the filters show, and that a program can start in. */
export function resolveDirectory(folder: Folder, path: string): string {
  const normalised = checkPath(folder, path);
  openDirectory(folder, normalised).handle.close();
  assertProgramCanTake(folder, normalised);
  return normalised;
}

/** Node gives a program its arguments and its folder as UTF-8, so an escape would not be undone. */
export function assertProgramCanTake(folder: Folder, path: string): void {
  if (!hasEscapes(path)) return;
  const detail =
    'holds a name that is not UTF-8, which the server cannot pass to a program. Use a folder above that name, or rename it.';
  throw pathError('INVALID_WORKDIR_PATH', folder, path, detail);
}
