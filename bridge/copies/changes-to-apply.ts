import type { FilterRules } from '../../contract/filters.js';
import type { Folder } from '../../settings/settings.js';
import { type Change, compare, type SnapshotPair, type Uncovered } from '../snapshots/compare.js';
import { isAmong } from '../snapshots/move/steps.js';
import { isSnapshot, type Snapshot } from '../snapshots/records.js';
import type { Store } from '../snapshots/store.js';
import { mayCopy } from '../snapshots/visibility.js';
import { originKey } from './applies.js';
import { isSame } from './merge/merge-changes.js';

interface Work {
  readonly copyId: string;
  /** The copy before its first task, and now. */
  readonly pair: SnapshotPair;
  /** The copy as it was last applied, or else before its first task. */
  readonly base: Snapshot;
}

/** What is left out is counted from the copy's start, since no earlier apply brought it either. */
export async function changesToApply(
  store: Store,
  { copyId, pair, base }: Work,
  original: Folder,
  filters: FilterRules = original.filters,
): Promise<{ changes: Change[]; gaps: Uncovered[]; withSetUp: string[] }> {
  const comparing = (before: Snapshot, after: Snapshot): ReturnType<typeof compare> =>
    compare((hash) => store.objects.getTree(hash), { before, after });
  const whole = await comparing(pair.before, pair.after);
  const { changes } = base === pair.before ? whole : await comparing(base, pair.after);
  const mayWrite = [original, { ...original, filters }].map(mayCopy);
  const refused = whole.changes.flatMap(({ path, after }): Uncovered[] => {
    if (!mayWrite.every((isAllowed) => isAllowed(path))) return [{ path, reason: 'filtered' }];
    return after && !after.hash ? [{ path, reason: 'oversize' }] : [];
  });
  const gaps = [...whole.uncovered, ...refused];
  const tops = new Set(gaps.map(({ path }) => path));
  const allowed = changes.filter(({ path }) => !isAmong(tops, path));

  const origin = store.records.get(originKey(copyId))?.before;
  const bySetUp = isSnapshot(origin) ? (await comparing(origin, pair.before)).changes : [];
  const wanted = fromBeforeSetUp(allowed, bySetUp);
  const withSetUp = wanted
    .filter((change, at) => change !== allowed[at] && change.after?.kind === 'file')
    .map(({ path }) => path);
  return { changes: wanted, gaps, withSetUp };
}

/** The workdir never had what the set-up wrote, so a task's change to that goes on top of it. */
function fromBeforeSetUp(changes: readonly Change[], bySetUp: readonly Change[]): Change[] {
  const earlier = new Map(bySetUp.map((change) => [change.path, change]));
  return changes.map((change) => {
    const first = earlier.get(change.path);
    return first && isSame(first.after, change.before)
      ? { ...change, before: first.before }
      : change;
  });
}
