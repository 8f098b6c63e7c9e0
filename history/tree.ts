// The plain objects of the history: an entry, a tree of entries, and a step between two trees.
import { constants } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { Pacer } from '../files/pacer.js';
import { joinPath, nameOf, parentOf } from '../files/path.js';
import { NO_STATUS, type Status } from '../linux/status.js';

export const detailsSchema = z.object({
  kind: z.enum(['file', 'link', 'directory', 'special']),
  /** Names a file's bytes, a link's target or a directory's tree. Absent if that is not kept. */
  hash: z.string().optional(),
  /** Why the content is not kept. A skipped directory is one entry, with nothing below it. */
  skipped: z.enum(['denied', 'cache', 'limit', 'unreadable', 'special', 'moved']).optional(),
  /** Stands for the content where two entries have one. For git's index, it is of what is staged. */
  digest: z.string().optional(),
  /** ACLs and user attributes. */
  attributes: z.record(z.string(), z.string()).optional(),
  isIgnored: z.literal(true).optional(),
  /** Something in this skipped directory has changed since the snapshot before. */
  isTouched: z.literal(true).optional(),
});
export type Entry = Status & z.infer<typeof detailsSchema>;

/** One directory's entries, by name. A task's top tree has the folder itself too, with no name. */
export type Tree = ReadonlyMap<string, Entry>;

export const snapshotSchema = z.object({
  tree: z.string(),
  /** By the clock of the folder's own file system. Zero for a tree of chosen paths. */
  takenAt: z.number(),
  /** Directories in which a change would go unnoticed. */
  unseen: z.array(z.string()).optional(),
  /** How many entries a limit or a lack of rights kept out. */
  leftOut: z.number().optional(),
  /** A hash of what decided, at the top of the folder, which paths are denied or ignored. */
  rules: z.string().optional(),
});
export type Snapshot = z.infer<typeof snapshotSchema>;

/** One path that differs. A side is absent where nothing has that name. */
export interface Step {
  readonly path: string;
  readonly before?: Entry | undefined;
  readonly after?: Entry | undefined;
}

export interface Trees {
  getTree(hash: string): Tree;
  putTree(tree: Tree): string;
}

export function kindOf({ mode }: Pick<Status, 'mode'>): Entry['kind'] {
  const type = mode & constants.S_IFMT;
  if (type === constants.S_IFREG) return 'file';
  if (type === constants.S_IFDIR) return 'directory';
  return type === constants.S_IFLNK ? 'link' : 'special';
}

export const permissionsOf = ({ mode }: Pick<Status, 'mode'>): number => mode & 0o7777;

export const isDirectory = (entry: Entry | undefined): boolean => entry?.kind === 'directory';

export const isLeftOut = ({ skipped }: Entry): boolean =>
  skipped === 'limit' || skipped === 'unreadable';

export const hasSameOwner = (a: Status, b: Status): boolean => a.uid === b.uid && a.gid === b.gid;

export const hasSameAttributes = (a: Entry | undefined, b: Entry | undefined): boolean =>
  isDeepStrictEqual(a?.attributes, b?.attributes);

/** Ignores the time of the last change of status, which a rename or a new hard link alters. */
export const isSameFile = (a: Status, b: Status): boolean =>
  a.inode === b.inode && a.mode === b.mode && a.size === b.size && a.modifiedAt === b.modifiedAt;

/** A file that was written as its snapshot began may be written again under the same time. */
export const isUnchanged = (old: Status, now: Status, takenAt: number): boolean =>
  old.changedAt < takenAt && old.changedAt === now.changedAt && isSameFile(old, now);

/** What a file is known by after a rename. An inode's number alone is soon used again. */
export const identityOf = ({ inode, bornAt, modifiedAt }: Status): string =>
  `${inode} ${bornAt ?? modifiedAt}`;

export const reversed = ({ path, before, after }: Step): Step => ({
  path,
  before: after,
  after: before,
});

/** Whether a path is one of `tops`, or lies below one. */
export function isAmong(tops: ReadonlySet<string>, path: string): boolean {
  if (tops.size === 0 || path === '') return false;
  return tops.has(path) || isAmong(tops, parentOf(path));
}

/** The directories above the paths, without the root. */
export function ancestorsOf(paths: Iterable<string>): Set<string> {
  const above = new Set<string>();
  for (const path of paths) {
    for (let at = parentOf(path); at !== '' && !above.has(at); at = parentOf(at)) above.add(at);
  }
  return above;
}

/** Puts a directory before its content. */
export const byPath = (a: { path: string }, b: { path: string }): number =>
  a.path < b.path ? -1 : 1;

/** The paths that differ, a directory before its content. An undefined tree is an empty one. */
export async function compare(
  trees: Trees,
  before: string | undefined,
  after: string | undefined,
): Promise<Step[]> {
  const steps: Step[] = [];
  const pacer = new Pacer();

  async function compareIn(directory: string, from?: string, to?: string): Promise<void> {
    const [olds, news] = [from ? trees.getTree(from) : EMPTY, to ? trees.getTree(to) : EMPTY];
    for (const name of [...new Set([...olds.keys(), ...news.keys()])].sort()) {
      if (pacer.due) await pacer.rest();
      const [old, now] = [olds.get(name), news.get(name)];
      const path = joinPath(directory, name);
      // The folder itself is never added or deleted.
      if (old && now ? !isSame(old, now) : name !== '')
        steps.push({ path, before: old, after: now });
      // What lies in a skipped directory is not known, so none of it was added or deleted.
      if ([old, now].some((entry) => isDirectory(entry) && entry?.skipped)) continue;
      const [oldTree, newTree] = [treeIn(old), treeIn(now)];
      if (oldTree !== newTree) await compareIn(path, oldTree, newTree);
    }
  }

  if (before !== after) await compareIn('', before, after);
  return steps;
}

const EMPTY: Tree = new Map();

const treeIn = (entry: Entry | undefined): string | undefined =>
  isDirectory(entry) ? entry?.hash : undefined;

function isSame(a: Entry, b: Entry): boolean {
  if (a.mode !== b.mode || !hasSameOwner(a, b) || b.isTouched) return false;
  if (a.digest && b.digest) return a.digest === b.digest;
  if (a.hash && b.hash) return hasSameAttributes(a, b) && (isDirectory(a) || a.hash === b.hash);
  return a.changedAt === b.changedAt && isSameFile(a, b);
}

export function entryAt(trees: Trees, tree: string, path: string): Entry | undefined {
  const parent = parentOf(path);
  const holder = parent === '' ? tree : treeIn(entryAt(trees, tree, parent));
  return holder ? trees.getTree(holder).get(nameOf(path)) : undefined;
}

type Side = 'before' | 'after';

/** Stores two trees that have only these steps' paths. Comparing them gives the steps back. */
export const sidesOf = (trees: Trees, steps: readonly Step[]): Record<Side, Snapshot> => ({
  before: { tree: treeOf(trees, steps, 'before'), takenAt: 0 },
  after: { tree: treeOf(trees, steps, 'after'), takenAt: 0 },
});

function treeOf(trees: Trees, steps: readonly Step[], side: Side): string {
  const entries = new Map(steps.map((step) => [step.path, step[side]]));
  for (const path of ancestorsOf(entries.keys())) if (!entries.has(path)) entries.set(path, PASSED);
  const contents = new Map<string, Map<string, Entry>>();
  for (const path of [...entries.keys()].sort().reverse()) {
    const entry = entries.get(path);
    if (!entry) continue;
    const inside = (path && contents.get(path)) || EMPTY;
    const hash = isDirectory(entry) && !entry.skipped ? trees.putTree(inside) : entry.hash;
    const siblings = contents.get(parentOf(path)) ?? new Map<string, Entry>();
    contents.set(parentOf(path), siblings.set(nameOf(path), { ...entry, hash }));
  }
  return trees.putTree(contents.get('') ?? EMPTY);
}

/** Stands on both sides for a directory that the steps only pass through. */
const PASSED: Entry = { ...NO_STATUS, kind: 'directory', mode: constants.S_IFDIR };
