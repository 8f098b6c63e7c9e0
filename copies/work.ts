// The work in a copy: how it differs from what it started as, or from what was last applied.
import { join } from 'node:path';
import { ServerFsError } from '../contract/errors.js';
import { parentOf } from '../files/path.js';
import { statusOf, walk } from '../files/walk.js';
import { capture } from '../history/capture/capture.js';
import { isInRepository, repositoryOf } from '../history/repository.js';
import { compare, isAmong, isDirectory, type Snapshot, type Step } from '../history/tree.js';
import { copyDir } from '../leases/copy-workspace.js';
import type { CopyRow } from '../persistence/copies.js';
import type { Folder } from '../settings/settings.js';
import { baseOf, snapshotAt } from './records.js';
import type { CopyServices } from './services.js';

export interface Work {
  readonly start: Snapshot;
  /** The copy as it was last applied, or else `start`. */
  readonly base: Snapshot;
  readonly now: Snapshot;
  /** From `base` to `now`, as far as an apply brings it. */
  readonly steps: readonly Step[];
  /** The paths whose content is not known, and never will be, so that no step is about them. */
  readonly unseen: readonly string[];
  /** Whether a commit, a branch, a tag or a stash was made in it. */
  readonly hasGitWork: boolean;
  /** The folders whose new `.git` stays in the copy. */
  readonly withoutGit: readonly string[];
  /** The folders whose `.git` is gone from the copy, and stays in the workdir. */
  readonly keepingGit: readonly string[];
}

/** A copy's files, with no filter. It needs no workdir, which may no longer be served. */
export const filesOf = ({ settings }: CopyServices, copy: CopyRow): Folder => ({
  alias: 'the private copy',
  root: join(copyDir(settings.stateDir, copy.copy_id), copy.root_path),
  filters: { allow_hidden: true, default_deny: false, extra_deny_globs: [] },
  reservedPaths: [],
});

export const isPacked = (services: CopyServices, copy: CopyRow): boolean =>
  copy.state === 'discarded' && snapshotAt(services, copy.copy_id, 'last') !== undefined;

/** Call it inside `history.use`, while nothing writes in the copy. */
export async function readWork(
  services: CopyServices,
  copy: CopyRow,
  signal: AbortSignal,
): Promise<Work> {
  const { history } = services;
  const id = copy.copy_id;
  const start = snapshotAt(services, id, 'start');
  if (!start) {
    throw new ServerFsError(
      'SNAPSHOT_UNAVAILABLE',
      `the history no longer has what the private copy started as. The user can take its files from copies/${id} in the server's state folder.`,
    );
  }
  const base = baseOf(services, copy) ?? start;
  const packed = isPacked(services, copy) ? snapshotAt(services, id, 'last') : undefined;
  const now =
    packed ??
    (await capture(history, filesOf(services, copy), { since: base, keepsAll: true, signal }));
  const whole = await compare(history.objects, start.tree, now.tree);
  const steps =
    base.tree === start.tree ? whole : await compare(history.objects, base.tree, now.tree);
  // Format 5 kept no ignored file of a copy that it removed.
  const isUnseen = (step: Step): boolean =>
    isUnread(step) &&
    (step.before?.skipped !== undefined || (packed !== undefined && !copy.layout_json));
  const wanted = toApply(steps);
  // A repository in lent data only seems new.
  const lent = new Set(copy.layout_json?.loans.map(({ path }) => path));
  const arriving = new Set(wanted.map(({ path }) => path));
  const staying = whole.filter(({ path }) => !arriving.has(path) || isAmong(lent, path));
  const unseen = [...(now.unseen ?? []), ...wanted.filter(isUnseen).map(({ path }) => path)];
  return {
    start,
    base,
    now,
    steps: wanted.filter((step) => !isUnseen(step)),
    unseen: [...new Set(unseen)].filter((path) => !isInRepository(path)),
    hasGitWork: await hasGitWork(services, copy, staying),
    withoutGit: steps
      .filter((step) => isNewRepository(step) && !wanted.includes(step))
      .map(({ path }) => parentOf(path)),
    keepingGit: steps.filter(isGoneRepository).map(({ path }) => parentOf(path)),
  };
}

/** `steps` lead from the copy's start to the present. */
export async function hasGitWork(
  services: CopyServices,
  copy: CopyRow,
  steps: readonly Step[],
): Promise<boolean> {
  const gone = new Set(steps.filter(isGoneRepository).map(({ path }) => path));
  if (steps.some((step) => movesRef(step) && !isAmong(gone, step.path))) return true;
  // The repository around the workdir lies above the copy's root, where no snapshot looks.
  const outer = copy.layout_json?.repositories.find(({ path }) => path.split('/')[0] === '..');
  const start = snapshotAt(services, copy.copy_id, 'start');
  if (!outer || !start) return false;
  let isMoved = false;
  await walk(
    join(filesOf(services, copy).root, outer.path),
    {
      visit(entry, directory) {
        const isRef = entry.type === 'file' && REFS.test(entry.path);
        isMoved ||= isRef && (statusOf(entry, directory)?.changedAt ?? 0) >= start.takenAt;
        return entry.name === 'objects' ? 'skip' : undefined;
      },
    },
    { start: '.git' },
  );
  return isMoved;
}

export const isUnread = ({ after }: Step): boolean =>
  after?.skipped !== undefined && after.skipped !== 'cache' && after.skipped !== 'special';

const isNewRepository = ({ path, before }: Step): boolean => !before && path === repositoryOf(path);

const isGoneRepository = ({ path, after }: Step): boolean => !after && path === repositoryOf(path);

/** Through these, as through a `.git` that is a file, a repository needs data that stays in the copy. */
const POINTERS = ['objects/info/alternates', 'commondir'];

/** Dependencies and caches stay behind. So does a repository's data, unless it is new and whole. */
export function toApply(steps: readonly Step[]): Step[] {
  const paths = new Set(steps.map(({ path }) => path));
  const isWhole = ({ path, after }: Step): boolean =>
    isDirectory(after) && !POINTERS.some((name) => paths.has(`${path}/${name}`));
  const made = new Set(
    steps.filter((step) => isNewRepository(step) && isWhole(step)).map(({ path }) => path),
  );
  return steps.filter(({ path, before, after }) => {
    if (isInRepository(path)) return isAmong(made, path);
    return [before, after].some((entry) => entry && entry.skipped !== 'cache');
  });
}

const REFS =
  /(?:^|\/)\.git\/(?:common\/)?(?:HEAD$|packed-refs$|reftable\/|refs\/(?:heads\/|tags\/|stash$))/;

/** A snapshot of format 5 did not look into `.git`, so any change there may be one. */
const movesRef = ({ path, before }: Step): boolean =>
  REFS.test(path) || (path === repositoryOf(path) && before?.skipped !== undefined);
