import type { BigIntStats } from 'node:fs';
import type { Folder } from '../settings/settings.js';
import { locate } from './locate.js';
import { mediaTypeOf } from './media-type.js';
import { openEntry, statEntry, withOpened } from './open.js';
import { revisionOf } from './revision.js';

export interface Description {
  readonly type: 'file' | 'directory' | 'symlink' | 'other';
  readonly size: number | null;
  readonly modified_at: string;
}

/** Describes what is at a path. A final symbolic link is described, not followed. */
export async function describePath(
  folder: Folder,
  asked: string,
): Promise<Description & { path: string; mime_type: string | null; revision: string }> {
  // Most paths are exact, and `locate` would open those a second time.
  const exact = statEntry(folder, asked);
  const path = exact ? asked : await locate(folder, asked);
  const stats = exact ?? (await withOpened(openEntry, folder, path, async (entry) => entry.stats));
  const mime_type = stats.isFile() ? mediaTypeOf(path) : null;
  return { path, ...describe(stats), mime_type, revision: revisionOf(stats) };
}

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
