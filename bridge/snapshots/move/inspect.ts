import { createReadStream, lstatSync } from 'node:fs';
import { readError } from '../../../files/errors.js';
import { Pacer } from '../../../files/pacer.js';
import { nameOf, parentOf } from '../../../files/path.js';
import type { DirectoryHandle } from '../../../linux/directory-handle.js';
import type { Status } from '../../../linux/statx.js';
import { type Content, hashOfContent, MAX_BUFFER_BYTES } from '../objects.js';
import { readContent, unlessUnreadable } from '../read-workdir.js';
import { kindOf, permissionsOf, type Side } from '../tree.js';
import { type Site, type Step, unlessAbsent, withDirectories } from './site.js';

/** What is at the path of a step now. */
export interface Found {
  readonly kind: Side['kind'] | 'special';
  readonly permissions: number;
  /** Absent for a directory, and for content that is unreadable or larger than both sides. */
  readonly hash: string | undefined;
  readonly status: Status;
}

export interface InspectedStep extends Step {
  readonly found: Found | undefined;
}

/** A directory must come before its content. */
export function inspect(
  site: Site,
  steps: readonly Step[],
  signal?: AbortSignal,
): Promise<InspectedStep[]> {
  return withDirectories(site, async (directories) => {
    const pacer = new Pacer(signal);
    const inspected: InspectedStep[] = [];
    const noDirectory = new Set<string>();
    for (const step of steps) {
      if (pacer.due) await pacer.rest();
      const { path } = step;
      try {
        const above = parentOf(path);
        const parent = noDirectory.has(above)
          ? undefined
          : unlessAbsent(() => directories.open(above));
        const found = parent && (await find(parent, step));
        if (found?.kind !== 'directory') noDirectory.add(path);
        inspected.push({ ...step, found });
      } catch (error) {
        throw readError(error, site.folder, site.show(path));
      }
    }
    return inspected;
  });
}

async function find(parent: DirectoryHandle, { path, from, to }: Step): Promise<Found | undefined> {
  const name = nameOf(path);
  // An error costs many times more than this look, and a deleted file is a common step.
  if (!from && !lstatSync(parent.pathOf(name), { throwIfNoEntry: false })) return undefined;
  const status = unlessAbsent(() => parent.statusOf(name));
  if (!status) return undefined;
  const kind = kindOf(status);
  const found = { kind, permissions: permissionsOf(status), status, hash: undefined };
  const maxBytes = Math.max(...[from, to].map((side) => (side?.hash ? side.status.size : 0)));
  if (kind === 'directory' || kind === 'special' || status.size > maxBytes) return found;
  const content = unlessUnreadable(() => contentOf(parent, name, found));
  return { ...found, hash: content && (await hashOfContent(content)) };
}

/** The bytes of a file or the target of a link. Nothing if it has since become something else. */
export function contentOf(
  parent: DirectoryHandle,
  name: string,
  { kind, status }: Found,
): Content | undefined {
  if (kind === 'link') return readContent(parent, name, kind, MAX_BUFFER_BYTES);
  if (status.size <= MAX_BUFFER_BYTES) return readContent(parent, name, 'file', MAX_BUFFER_BYTES);
  const handle = parent.openEntry(name);
  try {
    return handle.stat().isFile()
      ? createReadStream('', { fd: handle.openForReading().fd })
      : undefined;
  } finally {
    handle.close();
  }
}

/** Whether it is what a snapshot saw. Any directory will do for a directory. */
export function matches(found: Found | undefined, seen: Side | undefined): boolean {
  if (!found || !seen) return !found && !seen;
  if (found.kind !== seen.kind) return false;
  if (found.kind === 'directory') return true;
  if (!seen.hash) return isSameFile(found.status, seen.status);
  return found.hash === seen.hash && found.permissions === permissionsOf(seen.status);
}

/** Not by the time of the last change, which work on another hard link to the file alters. */
export const isSameFile = (a: Status, b: Status): boolean =>
  a.inode === b.inode && a.mode === b.mode && a.size === b.size && a.modifiedAt === b.modifiedAt;
