import type { BigIntStats } from 'node:fs';

export const ENTRY_TYPES = ['file', 'directory', 'symlink', 'other'] as const;

export interface Description {
  readonly type: (typeof ENTRY_TYPES)[number];
  readonly size: number | null;
  readonly modified_at: string;
}

/** All that a caller learns of an object's metadata. */
export const describe = (stats: BigIntStats): Description => ({
  type: typeOf(stats),
  size: stats.isFile() ? Number(stats.size) : null,
  modified_at: timestamp(Number(stats.mtimeMs)),
});

function typeOf(stats: BigIntStats): Description['type'] {
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'directory';
  return stats.isSymbolicLink() ? 'symlink' : 'other';
}

// A file system can hold times that `Date` cannot, and one such file must not fail a listing.
const timestamp = (ms: number): string =>
  `${new Date(Math.min(Math.max(ms, EARLIEST), LATEST)).toISOString().slice(0, 19)}Z`;

const EARLIEST = Date.parse('0001-01-01T00:00:00Z');
const LATEST = Date.parse('9999-12-31T23:59:59Z');
