import { buffer } from 'node:stream/consumers';
import { readError } from '../../files/errors.js';
import { openDirectory, withOpened } from '../../files/open.js';
import { Pacer } from '../../files/pacer.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Folder } from '../../settings/settings.js';
import { digestOfIndex } from '../capture/keep-files.js';
import { lookAt, readEntry } from '../capture/read-entry.js';
import { isGitIndex } from '../repository.js';
import { hashOfContent } from '../store/objects.js';
import type { Store } from '../store/store.js';
import { ancestorsOf, byPath, type Entry, isSameFile, type Step } from '../tree.js';
import type { PathTest } from '../visibility.js';

/** Where a write takes place. */
export interface Site {
  readonly history: Store;
  readonly folder: Folder;
  /** A write also goes where the caller may not look, and its errors must not name such a path. */
  readonly isShown: PathTest;
}

export type OpenSite = Site & { readonly root: DirectoryHandle };

export const atSite = <T>(site: Site, work: (opened: OpenSite) => Promise<T>): Promise<T> =>
  withOpened(openDirectory, site.folder, '', ({ handle }) => work({ ...site, root: handle }));

export const show = ({ isShown }: Site, path: string): string =>
  isShown(path) ? path : '(a hidden path)';

export interface WriteStep extends Step {
  /** `after` is not in the store, but at this path, from which it is renamed. */
  readonly source?: string;
  /** Whatever file is there now may go, once it is kept. */
  readonly overwrites?: boolean;
}

/** A step with neither side is a directory that the write only passes through. */
export interface Inspected extends WriteStep {
  /** What is there now. It has a hash only if it may be what one side of the step is. */
  readonly found: Entry | undefined;
}

/** Looks at the path of each step and at the directories above. A directory comes before its content. */
export async function inspect(
  site: OpenSite,
  steps: readonly WriteStep[],
  signal?: AbortSignal,
): Promise<Inspected[]> {
  const paths = new Set(steps.map(({ path }) => path));
  const above = [...ancestorsOf(paths)].filter((path) => !paths.has(path));
  const pacer = new Pacer(signal);
  const inspected: Inspected[] = [];
  for (const step of [...steps, ...above.map((path) => ({ path }))].sort(byPath)) {
    if (pacer.due) await pacer.rest();
    try {
      inspected.push({ ...step, found: await find(site.root, step) });
    } catch (error) {
      throw readError(error, site.folder, show(site, step.path));
    }
  }
  return inspected;
}

async function find(
  root: DirectoryHandle,
  { path, before, after }: Step,
): Promise<Entry | undefined> {
  const found = lookAt(root, path);
  if (!found || found.kind === 'directory' || found.kind === 'special') return found;
  const index = isGitIndex(path) && readEntry(root, path, 'file');
  if (index) found.digest = digestOfIndex(Buffer.isBuffer(index) ? index : await buffer(index));
  const sides = [after, before].filter((side) => side?.hash && side.size === found.size);
  const content = sides.length > 0 && readEntry(root, path, found.kind);
  if (!content) return found;
  const hash = await hashOfContent(content);
  // The name of a linked file has a prefix.
  return { ...found, hash: sides.find((side) => side?.hash?.endsWith(hash))?.hash ?? hash };
}

/** Whether it is what a snapshot saw. Any directory will do for a directory. */
export function matches(found: Entry | undefined, seen: Entry | undefined): boolean {
  if (!found || !seen) return !found && !seen;
  if (found.kind !== seen.kind) return false;
  if (found.kind === 'directory') return true;
  if (found.digest && found.digest === seen.digest) return true;
  if (!seen.hash) return isSameFile(found, seen);
  return found.hash === seen.hash && (found.kind === 'link' || found.mode === seen.mode);
}
