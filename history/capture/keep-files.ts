import { stagedIn } from '../../files/ignore/tracked-paths.js';
import { Pacer } from '../../files/pacer.js';
import { joinPath } from '../../files/path.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Limits } from '../limits.js';
import { isGitIndex, isGitObject } from '../repository.js';
import { hashOf, isLinked, type Objects } from '../store/objects.js';
import type { Entry } from '../tree.js';
import { inParent, readEntry, unlessUnreadable } from './read-entry.js';
import type { Draft } from './scan.js';

/** A file or a link that a snapshot is to keep, if it fits. */
export interface Candidate {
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

const pathOf = ({ draft, name }: Candidate): string => joinPath(draft.path, name);

function skip({ draft, name, entry }: Candidate, skipped: Entry['skipped']): void {
  draft.entries.set(name, { ...entry, hash: undefined, skipped });
}

/** A smaller object costs less in the database than as a link. */
const MIN_LINKED_BYTES = 65_536;

/** Keeps git's large objects by hard links, which take no time and no room. */
export function linkGitObjects(
  objects: Objects,
  root: DirectoryHandle,
  files: readonly Candidate[],
): void {
  for (const file of files) {
    const { entry } = file;
    if (entry.hash || entry.size < MIN_LINKED_BYTES || !isGitObject(pathOf(file))) continue;
    entry.hash = unlessUnreadable(() =>
      inParent(root, pathOf(file), (parent, name) => objects.link(parent.pathOf(name), entry)),
    );
  }
}

export interface Budget extends Pick<Limits, 'maxBytes' | 'maxIgnoredBytes'> {
  /** For both kinds together, whether or not the store has them already. */
  readonly totalBytes: number;
  /** For what must be copied. */
  readonly newBytes: number;
}

/** Gives the files that fit, smallest first and the ignored ones last, and marks the others. */
export function fitBudget(files: readonly Candidate[], budget: Budget): Candidate[] {
  const room = { ...budget };
  const rankOf = ({ entry }: Candidate): number => entry.size + (entry.isIgnored ? 2 ** 50 : 0);
  const counted = files.filter(({ entry }) => !isLinked(entry.hash));
  const total = counted.reduce((sum, { entry }) => sum + entry.size, 0);
  if (Object.values(budget).every((bytes) => total <= bytes)) return [...files];

  const fitting = files.filter(({ entry }) => isLinked(entry.hash));
  for (const file of counted.sort((a, b) => rankOf(a) - rankOf(b))) {
    const { size, isIgnored, hash } = file.entry;
    const charged: (keyof Budget)[] = ['totalBytes', isIgnored ? 'maxIgnoredBytes' : 'maxBytes'];
    if (!hash) charged.push('newBytes');
    if (size > 0 && charged.some((key) => size > room[key])) {
      skip(file, 'limit');
    } else {
      for (const key of charged) room[key] -= size;
      fitting.push(file);
    }
  }
  return fitting;
}

export interface CopyOptions {
  readonly stored?: ReadonlyMap<string, string> | undefined;
  readonly isLate: () => boolean;
  readonly signal?: AbortSignal | undefined;
}

/** Copies into the store the files that it lacks. Gives how many could not be copied. */
export async function copyFiles(
  objects: Objects,
  root: DirectoryHandle,
  files: readonly Candidate[],
  { stored, isLate, signal }: CopyOptions,
): Promise<number> {
  const pacer = new Pacer(signal);
  let failures = 0;
  for (const file of files.filter(({ entry }) => !entry.hash)) {
    if (pacer.due) await pacer.rest();
    const { entry } = file;
    const path = pathOf(file);
    entry.hash = stored?.get(path);
    if (!entry.hash) {
      const content = isLate() ? undefined : readEntry(root, path, entry.kind);
      if (content) Object.assign(entry, await objects.putContent(content));
      else skip(file, isLate() ? 'limit' : 'unreadable');
    }
    if (!entry.hash) failures += 1;
    else if (isGitIndex(path)) entry.digest = digestOfIndex(objects.get(entry.hash));
  }
  return failures;
}

/** Even `git status` rewrites the index, so two are compared by what they have staged. */
export const digestOfIndex = (index: Buffer): string => hashOf(stagedIn(index));
