import { join, relative } from 'node:path';

/** Holds each private copy in a folder named by its id. */
export const copiesDir = (stateDir: string): string => join(stateDir, 'copies');

/** The id of the private copy that a path lies in. */
export function copyAt(stateDir: string, path: string): string | undefined {
  const [id] = relative(copiesDir(stateDir), path).split('/');
  return id === '..' || id === '' ? undefined : id;
}
