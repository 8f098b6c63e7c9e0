import { stagedIn } from '../../files/ignore/tracked-paths.js';
import { Pacer } from '../../files/pacer.js';
import { joinPath } from '../../files/path.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { History } from '../history.js';
import { isGitIndex, isGitObject } from '../repository.js';
import { hashOf, hashOfContent, isLinked, MAX_SMALL_BYTES } from '../store/objects.js';
import type { Entry } from '../tree.js';
import type { CaptureOptions } from './capture.js';
import type { Draft } from './draft.js';
import { inDirectory, readEntry, unlessUnreadable } from './read-entry.js';

/** A file or a link that a snapshot is to keep, if it fits. */
interface Candidate {
  readonly draft: Draft;
  readonly name: string;
  readonly entry: Entry;
}

export function candidatesIn(draft: Draft, found: Candidate[] = []): Candidate[] {
  for (const [name, entry] of draft.entries) {
    if (entry.kind !== 'directory' && !entry.skipped) found.push({ draft, name, entry });
  }
  for (const subdirectory of draft.subdirectories.values()) candidatesIn(subdirectory, found);
  return found;
}

/** Git's large objects are kept by hard links, which take no room. */
export const isLinkable = ({ draft, entry }: Candidate): boolean =>
  entry.size > MAX_SMALL_BYTES && isGitObject(draft.path);

/** Bytes. `total` is for both kinds of file, and `new` for those that the store lacks. */
export type Budget = Record<'notIgnored' | 'ignored' | 'total' | 'new', number>;

/** Charges the files to `room`, smallest first and the ignored ones last. Gives those that do not fit. */
export function findExcess(files: readonly Candidate[], room: Budget): Set<Candidate> {
  const rankOf = ({ entry }: Candidate): number => entry.size + (entry.isIgnored ? 2 ** 50 : 0);
  const total = files.reduce((sum, { entry }) => sum + entry.size, 0);
  const mayExceed = Object.values(room).some((bytes) => total > bytes);
  const excess = new Set<Candidate>();
  for (const file of mayExceed ? files.toSorted((a, b) => rankOf(a) - rankOf(b)) : files) {
    const { size, isIgnored, hash } = file.entry;
    const charged: (keyof Budget)[] = ['total', isIgnored ? 'ignored' : 'notIgnored'];
    if (!hash) charged.push('new');
    if (size > 0 && charged.some((key) => size > room[key])) excess.add(file);
    else for (const key of charged) room[key] -= size;
  }
  return excess;
}

/** Puts in the store the files of a draft that it lacks. Marks the rest, and gives their number. */
export async function keepFiles(
  history: History,
  root: DirectoryHandle,
  top: Draft,
  { keepsAll, stored, isLate, signal }: CaptureOptions & { isLate: () => boolean },
): Promise<number> {
  const { objects, budget: room } = history;
  const pacer = new Pacer(signal);
  let notKept = 0;

  async function copy(files: readonly Candidate[]): Promise<void> {
    const excess = keepsAll ? undefined : findExcess(files, room);
    for (const file of files.filter((each) => !each.entry.hash || excess?.has(each))) {
      if (pacer.due) await pacer.rest();
      const { draft, name, entry } = file;
      const path = joinPath(draft.path, name);
      const fits = !isLate() && !excess?.has(file);
      if (!entry.hash) entry.hash = stored?.get(path);
      const content = fits && !entry.hash && readEntry(root, path, entry.kind);
      if (content) Object.assign(entry, await objects.putContent(content));
      if (!fits || !entry.hash) {
        draft.entries.set(name, {
          ...entry,
          hash: undefined,
          skipped: fits ? 'unreadable' : 'limit',
        });
        notKept += 1;
      } else if (isGitIndex(path)) entry.digest = digestOfIndex(objects.get(entry.hash));
    }
  }

  const files = candidatesIn(top);
  await copy(files.filter((file) => !isLinkable(file)));
  for (const { draft, name, entry } of files.filter(isLinkable)) {
    const content = !entry.hash && !isLate() && readEntry(root, `${draft.path}/${name}`, 'file');
    const hash = content && (await hashOfContent(content));
    const link = (at: DirectoryHandle) => (hash ? objects.link(at.pathOf(name), hash) : undefined);
    entry.hash ??= unlessUnreadable(() => inDirectory(root, draft.path, link));
    signal?.throwIfAborted();
  }
  await copy(files.filter((file) => isLinkable(file) && !isLinked(file.entry.hash)));
  return notKept;
}

/** Even `git status` rewrites the index, so two are compared by what they have staged. */
export const digestOfIndex = (index: Buffer): string => hashOf(stagedIn(index));
