import type { BigIntStats } from 'node:fs';
import { hasCode } from '../../files/errors.js';
import { openDirectory, statEntry, withOpened } from '../../files/open.js';
import type { Folder } from '../../settings/settings.js';
import type { Change } from './compare.js';
import { hashOf } from './objects.js';
import { readContent, unlessUnreadable } from './read-workdir.js';
import { type Covered, kindOf, permissionsOf } from './tree.js';

/** What is at a changed path now. */
export interface Found {
  readonly kind: Covered['kind'] | 'special';
  readonly permissions: number;
  /** Absent for a directory, and for content that is unreadable or larger than both snapshots. */
  readonly hash: string | undefined;
  readonly stats: BigIntStats;
}

export async function inspect(folder: Folder, change: Change): Promise<Found | undefined> {
  const { path, before, after } = change;
  const stats = statUnlessAbsent(folder, path);
  if (!stats) return undefined;
  const mode = Number(stats.mode);
  const kind = kindOf({ mode });
  const found = { kind, permissions: permissionsOf({ mode }), stats };
  if (kind === 'directory' || kind === 'special') return { ...found, hash: undefined };

  const maxBytes = Math.max(before?.status.size ?? 0, after?.status.size ?? 0);
  const bytes = await withOpened(openDirectory, folder, '', async ({ handle }) =>
    unlessUnreadable(() => readContent(handle, path, kind, maxBytes)),
  );
  return { ...found, hash: bytes && hashOf(bytes) };
}

/** Whether it is what a snapshot saw. Any directory will do for a directory. */
export function matches(found: Found | undefined, seen: Covered | undefined): boolean {
  if (!found || !seen) return !found && !seen;
  if (found.kind !== seen.kind) return false;
  if (found.kind === 'directory') return true;
  return found.hash === seen.hash && found.permissions === permissionsOf(seen.status);
}

/** Below a file or a link there is nothing, which is so wherever one has replaced a directory. */
function statUnlessAbsent(folder: Folder, path: string): BigIntStats | undefined {
  try {
    return statEntry(folder, path);
  } catch (error) {
    if (hasCode(error, 'NOT_A_DIRECTORY') || hasCode(error, 'SYMLINK_NOT_ALLOWED'))
      return undefined;
    throw error;
  }
}
