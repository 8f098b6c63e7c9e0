import { stagedIn } from '../../files/ignore/tracked-paths.js';
import { Pacer } from '../../files/pacer.js';
import { joinPath } from '../../files/path.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { closing } from '../../linux/handle.js';
import { unlessUnreadable } from '../../linux/unless.js';
import { budgetOf, type Room } from '../limits.js';
import { isGitIndex } from '../repository.js';
import type { Objects } from '../store/objects.js';
import { hashOf, hashOfContent, isLinked } from '../store/objects.js';
import type { Entry } from '../tree.js';
import type { Draft } from './draft.js';
import { readEntry } from './read-entry.js';
import type { Scan } from './scan.js';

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

export const isLinkable = ({ draft, entry }: Candidate): boolean =>
  budgetOf(draft.path, entry) === 'packBytes';

/** Charges the files to `room`, smallest first and the ignored ones last. Gives those that do not fit. */
export function findExcess(files: readonly Candidate[], room: Room): Set<Candidate> {
  const rankOf = ({ entry }: Candidate): number => entry.size + (entry.isIgnored ? 2 ** 50 : 0);
  const excess = new Set<Candidate>();
  for (const file of files.toSorted((a, b) => rankOf(a) - rankOf(b))) {
    const { size, hash } = file.entry;
    const [kind, newBytes] = [budgetOf(file.draft.path, file.entry), hash ? 0 : size];
    if (size > room[kind] || newBytes > Math.max(room.newBytes, 0)) excess.add(file);
    else [room[kind], room.newBytes] = [room[kind] - size, room.newBytes - newBytes];
  }
  return excess;
}

/** Puts in the store the files of a draft that it lacks. Marks the rest, and gives their number. */
export async function keepFiles(
  objects: Objects,
  root: DirectoryHandle,
  top: Draft,
  { options: { room, keepsAll, isSecond, signal }, isLate }: Scan,
): Promise<number> {
  const pacer = new Pacer(signal);
  let notKept = 0;

  async function copy(files: readonly Candidate[]): Promise<void> {
    const excess = keepsAll ? undefined : findExcess(files, room);
    for (const file of files.filter((each) => !each.entry.hash || excess?.has(each))) {
      if (pacer.due) await pacer.rest();
      const { draft, name, entry } = file;
      const path = joinPath(draft.path, name);
      const fits = !isLate() && !excess?.has(file);
      const content = fits && readEntry(root, path, entry.kind);
      if (content) Object.assign(entry, await objects.putContent(content));
      if (fits && entry.hash) {
        if (isGitIndex(path)) entry.digest = digestOfIndex(objects.get(entry.hash));
        continue;
      }
      const skipped = fits ? 'unreadable' : 'limit';
      draft.entries.set(name, { ...entry, hash: undefined, skipped });
      notKept += 1;
    }
  }

  const files = candidatesIn(top);
  await copy(files.filter((file) => !isLinkable(file)));
  for (const { draft, name, entry } of findExcess(files.filter(isLinkable), { ...room })) {
    const content = !entry.hash && !isLate() && readEntry(root, `${draft.path}/${name}`, 'file');
    const hash = content ? await hashOfContent(content) : undefined;
    // While a task runs, a link that has given way to a copy must not come back.
    const link = (at: DirectoryHandle) => hash && objects.link(at.pathOf(name), hash, !isSecond);
    entry.hash ??= unlessUnreadable(() => closing(root.openDirectoryBeneath(draft.path), link));
    signal?.throwIfAborted();
  }
  // What cannot be linked, as across two disks, may take the room that other files have left.
  room.packBytes += room.bytes;
  await copy(files.filter((file) => isLinkable(file) && !isLinked(file.entry.hash)));
  return notKept;
}

/** Even `git status` rewrites the index, so two are compared by what they have staged. */
export const digestOfIndex = (index: Buffer): string => hashOf(stagedIn(index));
