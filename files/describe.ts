import type { BigIntStats } from 'node:fs';
import { ServerFsError } from '../contract/errors.js';
import type { Folder } from '../settings/settings.js';
import { LinkResolver } from './links.js';
import { locateThroughLinks } from './locate.js';
import { mediaTypeOf } from './media-type.js';
import { openEntry, statWithoutLinks, withOpened } from './open.js';
import { revisionOf } from './revision.js';

export interface Description {
  readonly type: 'file' | 'directory' | 'symlink' | 'other';
  readonly size: number | null;
  readonly modified_at: string;
}

export interface PathDescription extends Description {
  readonly path: string;
  readonly mime_type: string | null;
  readonly revision: string;
  /** Where a symbolic link leads, if reads follow it. */
  readonly real_path?: string;
  /** Why reads do not follow the link. */
  readonly not_followed?: string;
}

/** Describes what is at a path. A final symbolic link is described, not followed. */
export async function describePath(folder: Folder, asked: string): Promise<PathDescription> {
  // Most paths are exact, and locating those would open them a second time.
  const exact = statWithoutLinks(folder, asked);
  const path = exact ? asked : await locateThroughLinks(folder, asked, 'parents');
  const stats = exact ?? (await withOpened(openEntry, folder, path, async (entry) => entry.stats));
  return {
    path,
    ...describe(stats),
    mime_type: stats.isFile() ? mediaTypeOf(path) : null,
    revision: revisionOf(stats),
    ...(stats.isSymbolicLink() && (await describeLink(folder, path))),
  };
}

async function describeLink(
  folder: Folder,
  path: string,
): Promise<Pick<PathDescription, 'real_path' | 'not_followed'>> {
  try {
    return { real_path: await new LinkResolver(folder).resolve(path) };
  } catch (error) {
    if (!(error instanceof ServerFsError)) throw error;
    return { not_followed: error.message };
  }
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
