// Looks at paths that may be missing or closed, neither of which is a fault here.
import { accessSync, constants, lstatSync, readdirSync, readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { systemCodeOf } from '../contract/errors.js';
import { toSystemPath } from '../linux/names.js';

export function statusAt(path: string): Stats | undefined {
  try {
    return lstatSync(toSystemPath(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Whether this user can neither list nor enter a folder. Its owner can change that at any time. */
export function isClosed(folder: string): boolean {
  try {
    accessSync(toSystemPath(folder), constants.R_OK | constants.X_OK);
    return false;
  } catch (error) {
    return systemCodeOf(error) === 'EACCES';
  }
}

export const linksIn = (folder: string): string[] =>
  entriesOf(folder).flatMap(({ name, isLink }) => (isLink ? [join(folder, name)] : []));

/** None, if `folder` is not a folder that this user can list. */
export function entriesOf(folder: string): { readonly name: string; readonly isLink: boolean }[] {
  try {
    const entries = readdirSync(toSystemPath(folder), { withFileTypes: true });
    return entries.map((entry) => ({ name: entry.name, isLink: entry.isSymbolicLink() }));
  } catch {
    return [];
  }
}

export function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
