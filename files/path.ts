import { hasEscapes, pathBytes, spellPath } from '../linux/names.js';
import type { Folder } from '../settings/settings.js';
import { pathError } from './errors.js';

/** Resolves `.`, `..` and doubled slashes as text, before any disk access. The root is `''`. */
export function normalisePath(folder: Folder, typed: string): string {
  if (!isStorableText(typed)) {
    throw pathError(
      'ACCESS_DENIED',
      folder,
      '',
      'cannot hold that path: it contains a NUL or a lone surrogate.',
    );
  }
  if (typed.startsWith('/')) throw outsideError(folder, typed);

  const names: string[] = [];
  for (const name of typed.split('/')) {
    if (name === '' || name === '.') continue;
    if (name !== '..') names.push(name);
    else if (names.pop() === undefined) throw outsideError(folder, typed);
  }
  const path = names.join('/');
  // One spelling for each file, or a second one could get past a filter.
  return hasEscapes(path) ? spellPath(pathBytes(path)) : path;
}

export const outsideError = (folder: Folder, typed: string): Error =>
  pathError(
    'PATH_OUTSIDE_WORKDIR',
    folder,
    typed,
    'is outside the workdir. Give a path relative to its root, such as "src/main.ts".',
  );

export const isStorableText = (text: string): boolean =>
  !text.includes('\0') && !/\p{Surrogate}/u.test(text);

export const joinPath = (parent: string, name: string): string =>
  parent === '' ? name : `${parent}/${name}`;

export const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const isWithin = (path: string, directory: string): boolean =>
  directory === '' || path === directory || path.startsWith(`${directory}/`);
