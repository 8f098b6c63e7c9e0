// A copy holds only what its tasks wrote in lent data, and the workdir has the rest.
import { constants } from 'node:fs';
import { join } from 'node:path';
import { isWithin, parentOf } from '../../files/path.js';
import { repositoryOf } from '../../history/repository.js';
import { type Entry, entryAt, isDirectory, type Snapshot, type Step } from '../../history/tree.js';
import type { PathTest } from '../../history/visibility.js';
import { unlessUnreadable } from '../../linux/unless.js';
import { readAttributes } from '../../linux/xattr.js';
import type { Loan } from '../../persistence/copies.js';
import { asVersion, isSame } from '../merge/version.js';
import type { Work } from '../work.js';
import type { WorkdirView } from './workdir-view.js';

export interface LoanSite {
  readonly workdir: WorkdirView;
  readonly isShown: PathTest;
  readonly copyRoot: string;
  readonly work: Work;
  /** What the earlier applies of this copy replaced. */
  readonly replaced: readonly Snapshot[];
}

/** Gives `steps` as they would be if the copy had its own version of what is lent `from` that path. */
export async function withLoan(
  site: LoanSite,
  steps: Step[],
  loan: Loan,
  from: string,
): Promise<Step[]> {
  const byPath = new Map(
    steps.filter(({ path }) => !isWithin(path, loan.path)).map((step) => [step.path, step]),
  );
  const written = steps.filter(({ path }) => !loan.isReadOnly && isWithin(path, loan.path));
  const inPlace = await overLent(site, written, loan.path, from);
  if (from === loan.path) return [...byPath.values(), ...inPlace.values()];

  for (const [path, entry] of await site.workdir.allAt(from)) {
    const lent = { ...entry, isIgnored: true } as const;
    if (!inPlace.has(path)) inPlace.set(path, { path, before: lent, after: lent });
  }
  for (const { path, before, after } of inPlace.values()) {
    const to = loan.path + path.slice(from.length);
    // A hidden file does not follow its folder to a path that would show it.
    if (!site.isShown(path) && site.isShown(to)) continue;
    byPath.set(path, { path, before, after: byPath.get(path)?.after });
    if (after) byPath.set(to, { path: to, after });
  }
  return [...byPath.values()];
}

/** What the writes in the copy's folder `at` would have done to the workdir's folder `from`. */
async function overLent(
  site: LoanSite,
  written: readonly Step[],
  at: string,
  from: string,
): Promise<Map<string, Step>> {
  const { workdir, copyRoot, work } = site;
  const byPath = new Map<string, Step>();
  for (const step of written) {
    const { before, after } = step;
    const path = from + step.path.slice(at.length);
    // The data of a lent repository stays in the copy, like that of any other.
    const repository = repositoryOf(path);
    if (repository && workdir.at(repository)) continue;
    if (repository && isCopiedUp(join(copyRoot, repositoryOf(step.path) ?? ''))) continue;
    if (hidesLent(join(copyRoot, step.path), step)) {
      for (const [inner, entry] of await workdir.allAt(path)) {
        const own = entryAt(workdir.history.objects, work.now.tree, at + inner.slice(from.length));
        if (repositoryOf(inner) || (own && inner !== path)) continue;
        // A file that the user wrote meanwhile gets no hash, which makes its deletion a conflict.
        const lent = asVersion(entry) && (await asLent(site, inner, undefined));
        const unknown = { ...entry, hash: undefined, isIgnored: true } as const;
        byPath.set(inner, { path: inner, before: lent ?? unknown });
      }
      if (isWhiteout(after)) continue;
    }
    const staysFolder = isDirectory(after) && isDirectory(workdir.at(path));
    const known = before ?? (staysFolder ? workdir.at(path) : await asLent(site, path, after));
    const isDeleted = after && !known && wasDeleted(site, step, path, at);
    const lost = isDeleted ? ({ ...after, hash: undefined, isIgnored: true } as const) : undefined;
    byPath.set(path, { path, before: known ?? lost, after });
  }
  return byPath;
}

/** Whether the workdir has lost, at `path`, what the task wrote over in the loan at `top`. */
function wasDeleted(
  { workdir, copyRoot, work }: LoanSite,
  { path: inCopy, after }: Step,
  path: string,
  top: string,
): boolean {
  if (!after || workdir.at(path)) return false;
  const wasLent = (place: string): boolean => place === top || isCopiedUp(join(copyRoot, place));
  if (isDirectory(after)) return wasLent(inCopy);
  const folder = workdir.at(parentOf(path));
  if (!folder) return wasLent(parentOf(inCopy));
  // A file that the task only renamed has the mark too.
  const haveBothChanged = Math.min(folder.changedAt, after.modifiedAt) >= work.start.takenAt;
  return after.kind === 'file' && haveBothChanged && wasLent(inCopy);
}

/** The task began with a lent file that is unchanged since, or that an undo has put back. */
async function asLent(
  { workdir, work, replaced }: LoanSite,
  path: string,
  written: Entry | undefined,
): Promise<Entry | undefined> {
  await workdir.read([path]);
  const entry = workdir.at(path);
  const earlier = replaced.map(({ tree }) => entryAt(workdir.history.objects, tree, path));
  const isKnown = [written, ...earlier].some((each) => isSame(each, entry));
  if (!entry || (entry.changedAt >= work.start.takenAt && !isKnown)) return undefined;
  return { ...entry, isIgnored: true };
}

/** An overlay marks a deleted entry with a device, and a folder that was made anew with an attribute. */
function hidesLent(place: string, { before, after }: Step): boolean {
  if (isWhiteout(after)) return true;
  if (!isDirectory(after) || isDirectory(before)) return false;
  return readAttributes(place).get('user.overlay.opaque')?.toString() === 'y';
}

/** An overlay marks what it took from the workdir to change it, but not a file put in its place. */
const isCopiedUp = (place: string): boolean =>
  unlessUnreadable(() => readAttributes(place).has('user.overlay.origin')) ?? false;

const isWhiteout = (entry: Entry | undefined): boolean =>
  entry !== undefined && (entry.mode & constants.S_IFMT) === constants.S_IFCHR;
