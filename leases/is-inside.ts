import { dirname, join } from 'node:path';

/** Whether `path` is `folder` or lies below it. Both are absolute, with links resolved. */
export const isInside = (path: string, folder: string): boolean =>
  join(path, '/').startsWith(join(folder, '/'));

/** The nearest first. */
export const foldersAbove = (path: string): string[] =>
  path === dirname(path) ? [] : [dirname(path), ...foldersAbove(dirname(path))];
