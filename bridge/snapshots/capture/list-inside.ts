import type { Pacer } from '../../../files/pacer.js';
import { joinPath, parentOf } from '../../../files/path.js';
import type { DirectoryHandle } from '../../../linux/directory-handle.js';
import type { SnapshotLimits } from '../limits.js';
import { namesIn, unlessUnreadable } from '../read-workdir.js';
import { kindOf, type Omitted, type Tree } from '../tree.js';
import { omit } from './draft.js';

/** What shows that a commit, a branch or a setting changed. Even `git status` writes to the rest. */
const REPOSITORY_PARTS = new Set([
  'HEAD',
  'config',
  'hooks',
  'packed-refs',
  'refs',
  'refs/heads',
  'refs/stash',
  'refs/tags',
]);

const isRepositoryPart = (path: string): boolean =>
  REPOSITORY_PARTS.has(path) || !['', 'refs'].includes(parentOf(path));

const NO_TIMES = { size: 0, changedAt: 0, modifiedAt: 0 };

/**
 * The status of everything below a directory that is never copied, so that a change there is still
 * noticed. Each name is a path from that directory. Gives `null` if there is too much.
 */
export async function listInside(
  parent: DirectoryHandle,
  top: string,
  reason: Omitted['reason'],
  limits: SnapshotLimits,
  pacer: Pacer,
): Promise<Tree | null> {
  const entries: Omitted[] = [];
  let room = reason === 'filtered' ? limits.maxDeniedEntries : limits.maxIgnoredEntries;

  async function list(above: DirectoryHandle, name: string, path: string): Promise<void> {
    const handle = unlessUnreadable(() => above.openReadableBeneath(name));
    if (!handle) return;
    try {
      const names = namesIn(handle);
      room -= names.length;
      for (const child of names) {
        if (room < 0) return;
        if (pacer.due) await pacer.rest();
        const childPath = joinPath(path, child);
        if (reason === 'repository' && !isRepositoryPart(childPath)) continue;
        const status = unlessUnreadable(() => handle.statusOf(child)) ?? null;
        const isDirectory = status !== null && kindOf(status) === 'directory';
        // A lock file that comes and goes changes the times of a directory, and nothing else.
        const noted = isDirectory ? { ...status, ...NO_TIMES } : status;
        entries.push(omit({ name: childPath, status: noted }, reason));
        if (isDirectory) await list(handle, child, childPath);
      }
    } finally {
      handle.close();
    }
  }

  await list(parent, top, '');
  return room < 0 ? null : { entries };
}

/** A folder of repositories has no more entries than this. */
const MAX_REPOSITORIES = 200;

/** Whether the directory `name` is the top of a repository, or one lies up to `depth` levels in it. */
export function holdsRepository(parent: DirectoryHandle, name: string, depth: number): boolean {
  const handle = unlessUnreadable(() => parent.openReadableBeneath(name));
  if (!handle) return false;
  try {
    if (unlessUnreadable(() => handle.statusOf('.git'))) return true;
    const names = depth > 0 ? handle.names() : [];
    return (
      names.length <= MAX_REPOSITORIES &&
      names.some((each) => holdsRepository(handle, each, depth - 1))
    );
  } finally {
    handle.close();
  }
}
