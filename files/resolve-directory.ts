import { closeSync } from 'node:fs';
import type { Folder } from '../settings/settings.js';
import { checkPath } from './check-path.js';
import { openDirectory } from './open.js';

/** The normalised path of an existing directory that the folder's filters let a caller see. */
export function resolveDirectory(folder: Folder, path: string): string {
  const normalised = checkPath(folder, path);
  closeSync(openDirectory(folder, normalised).fd);
  return normalised;
}
