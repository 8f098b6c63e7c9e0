import type { Folder } from '../settings/settings.js';
import { checkPath } from './check-path.js';
import { openDirectory } from './open.js';

/** The normalised path of an existing directory that the folder's filters let a caller see. */
export function resolveDirectory(folder: Folder, path: string): string {
  const normalised = checkPath(folder, path);
  openDirectory(folder, normalised).handle.close();
  return normalised;
}
