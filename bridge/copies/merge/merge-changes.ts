import { nameOf, parentOf } from '../../../files/path.js';
import type { Change } from '../../snapshots/compare.js';
import { contentOf, type InspectedStep, inspect } from '../../snapshots/move/inspect.js';
import { isWhole } from '../../snapshots/move/prepare-move.js';
import { type Site, type Step, withDirectories } from '../../snapshots/move/site.js';
import { MAX_BUFFER_BYTES } from '../../snapshots/objects.js';
import { unlessUnreadable } from '../../snapshots/read-workdir.js';
import { hasSameMode, permissionsOf, type Side } from '../../snapshots/tree.js';
import { keepInside } from '../links.js';
import { mergeText } from './merge-text.js';

export interface Conflict {
  readonly path: string;
  readonly cause: string;
  readonly lines?: string | undefined;
}

export interface Merge {
  /** From what the workdir holds now to what it is to hold. A directory comes before its content. */
  readonly steps: Step[];
  readonly conflicts: Conflict[];
}

type Verdict = { readonly to: Side | undefined } | Omit<Conflict, 'path'>;

/** Works out, without writing there, how the workdir takes in the changes that a copy has had. */
export async function mergeChanges(
  site: Site,
  changes: readonly Change[],
  signal?: AbortSignal,
): Promise<Merge> {
  const wanted = changes.map(({ path, before, after }) => ({ path, from: before, to: after }));
  const inspected = await inspect(site, wanted, signal);
  const steps: Step[] = [];
  const conflicts: Conflict[] = [];
  for (const step of inspected) {
    signal?.throwIfAborted();
    const { path } = step;
    const ours = await keepFound(site, step);
    const verdict =
      ours === null
        ? { cause: 'the workdir has something there that is too large or cannot be read' }
        : await decide(site, baseOf(site, step, ours), ours, step.to, signal);
    if ('cause' in verdict) conflicts.push({ path, ...verdict });
    else steps.push({ path, from: ours ?? undefined, to: verdict.to });
  }
  return withParents(steps, new Map(changes.map(({ path, after }) => [path, after])), conflicts);
}

/** What the workdir has at a path, with its content in the store. `null` if that cannot be. */
async function keepFound(
  site: Site,
  { path, found }: InspectedStep,
): Promise<Side | undefined | null> {
  if (!found) return undefined;
  const { kind, status } = found;
  if (kind === 'directory') return { kind, status };
  if (kind === 'special' || status.size > MAX_BUFFER_BYTES) return null;
  if (found.hash && (await isWhole(site.objects, found.hash, status.size)))
    return { kind, status, hash: found.hash };
  const content = await withDirectories(site, async (directories) =>
    unlessUnreadable(() => contentOf(directories.open(parentOf(path)), nameOf(path), found)),
  );
  return content ? { kind, status, hash: await site.objects.putContent(content) } : null;
}

/** The copy got some links in another form, so the workdir's is not changed by being different. */
function baseOf({ folder, objects }: Site, { path, from }: Step, ours?: Side): Side | undefined {
  if (from?.kind !== 'link' || ours?.kind !== 'link' || !from.hash || !ours.hash) return from;
  const asCopied = keepInside(folder.root, parentOf(path), objects.get(ours.hash));
  return asCopied.equals(objects.get(from.hash)) ? ours : from;
}

async function decide(
  { objects }: Site,
  base: Side | undefined,
  ours: Side | undefined,
  theirs: Side | undefined,
  signal: AbortSignal | undefined,
): Promise<Verdict> {
  if (isSame(ours, theirs) || isSame(base, theirs)) return { to: ours };
  if (isSame(ours, base)) return { to: theirs };
  // Of a folder only the mode can differ, and what is in it has its own steps.
  if (isFolder(ours) && isFolder(theirs)) return { to: ours };
  if (isFolder(base) && isFolder(ours) && !theirs) return { to: undefined };
  if (!ours) return { cause: 'the task changed it, and it is gone from the workdir' };
  if (!theirs) return { cause: 'the task deleted it, and it has changed in the workdir' };
  if (!isFile(ours) || !isFile(theirs) || (base && !isFile(base))) {
    return { cause: 'both changed it, and a link or a folder cannot be merged' };
  }

  const moded = base && hasSameMode(ours, base) ? theirs : ours;
  if (!hasSameMode(moded, theirs) && !(base && hasSameMode(theirs, base))) {
    return { cause: 'each gave it another mode' };
  }
  const fileOf = (hash: string, size: number): Verdict => ({
    to: { kind: 'file', hash, status: { ...ours.status, mode: moded.status.mode, size } },
  });
  if (ours.hash === base?.hash) return fileOf(theirs.hash, theirs.status.size);
  if (theirs.hash === base?.hash || theirs.hash === ours.hash)
    return fileOf(ours.hash, ours.status.size);
  const versions = {
    workdir: objects.get(ours.hash),
    base: base?.hash ? objects.get(base.hash) : Buffer.alloc(0),
    task: objects.get(theirs.hash),
  };
  const result = await mergeText(objects, versions, signal);
  return 'merged' in result ? fileOf(objects.put(result.merged), result.merged.length) : result;
}

/** Drops the steps that change nothing, and makes again a deleted folder that a new file needs. */
function withParents(
  all: Step[],
  theirs: ReadonlyMap<string, Side | undefined>,
  conflicts: Conflict[],
): Merge {
  const passed = new Set<string>();
  const filled = new Set<string>();
  const steps: Step[] = [];
  for (let step of all.toReversed()) {
    const { path, from } = step;
    if (filled.has(path) && !isFolder(step.to)) {
      if (from)
        conflicts.push({
          path,
          cause: 'the task wrote in this folder, which is a file or a link in the workdir',
        });
      step = { path, from, to: theirs.get(path) };
    }
    if (isSame(from, step.to) && !passed.has(path)) continue;
    steps.push(step);
    passed.add(parentOf(path));
    if (step.to) filled.add(parentOf(path));
  }
  return { steps: steps.reverse(), conflicts };
}

const isFolder = (side: Side | undefined): boolean => side?.kind === 'directory';

const isFile = (side: Side): side is Side & { hash: string } =>
  side.kind === 'file' && side.hash !== undefined;

export const isSame = (a: Side | undefined, b: Side | undefined): boolean =>
  a && b
    ? a.kind === b.kind &&
      permissionsOf(a.status) === permissionsOf(b.status) &&
      (a.kind === 'directory' || a.hash === b.hash)
    : a === b;
