import { hash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import type { Folder } from '../settings/settings.js';
import { pathError } from './errors.js';
import type { Opened } from './open.js';

/** Changes whenever the object does. It is a hash of metadata, so it costs no read. */
export const revisionOf = (stats: BigIntStats): string =>
  `v1:${hash('sha256', FACTS.map((fact) => stats[fact]).join(':')).slice(0, 16)}`;

const FACTS = ['dev', 'ino', 'mode', 'uid', 'gid', 'size', 'mtimeNs', 'ctimeNs', 'nlink'] as const;

export function assertRevision(
  folder: Folder,
  path: string,
  stats: BigIntStats,
  expected: string,
): void {
  if (revisionOf(stats) === expected) return;
  const detail = 'is not at that revision. Read or stat it again, then use the new revision.';
  throw pathError('REVISION_CONFLICT', folder, path, detail);
}

/** Whether `file` is as it was when opened. Check after a read, which could mix two versions. */
export function isUnchanged({ handle, stats }: Opened): boolean {
  const now = handle.stat();
  return FACTS.every((fact) => now[fact] === stats[fact]);
}

export function assertUnchanged(folder: Folder, path: string, file: Opened): void {
  if (!isUnchanged(file)) throw changedError(folder, path);
}

export const changedError = (folder: Folder, path: string): Error =>
  pathError('FILE_CHANGED_DURING_READ', folder, path, 'changed while being read. Try again.');
