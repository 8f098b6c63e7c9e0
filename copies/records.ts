// What the history holds for a copy. Each is a pinned change whose id is made from the copy's.
import type { Change } from '../history/store/changes.js';
import type { Snapshot } from '../history/tree.js';
import { undoStateOf } from '../history/undo/undo.js';
import type { CopyRow } from '../persistence/copies.js';
import type { Folder } from '../settings/settings.js';
import type { CopyServices } from './services.js';

/**
 * `origin` is the copy before the owner's set-up command, `start` before its first agent, `last`
 * when it was packed, and each `source` when it was applied.
 */
export type Moment = 'origin' | 'start' | 'last' | `source${number}`;

type Services = Pick<CopyServices, 'history'>;

export const recordAt = ({ history }: Services, id: string, moment: Moment): Change | undefined =>
  history.changes.get(`${id}.${moment}`);

export function snapshotAt(services: Services, id: string, moment: Moment): Snapshot | undefined {
  const record = recordAt(services, id, moment);
  return record?.after ?? record?.before;
}

/** Replaces any earlier record of that moment. It is on disk when this returns. */
export function keepSnapshot(
  { history: { changes } }: Services,
  folder: Pick<Folder, 'root' | 'alias'>,
  [id, moment]: readonly [string, Moment],
  snapshots: Pick<Change, 'before' | 'after'>,
): void {
  changes.onDisk(() => {
    changes.remove([`${id}.${moment}`]);
    const maker = { kind: 'copy', id: `${id}.${moment}`, taskId: id } as const;
    changes.add(folder, maker, { ...snapshots, isPinned: true });
  });
}

export const recordIdsOf = ({ copy_id: id, applies_json: applies }: CopyRow): string[] =>
  ['origin', 'start', 'last', 'restore', ...applies.map((_, index) => `source${index}`)].map(
    (moment) => `${id}.${moment}`,
  );

export interface Apply {
  /** Of the change that it made in the workdir. */
  readonly id: string;
  readonly index: number;
  /** It brought the work of this many of the copy's first tasks. */
  readonly taskCount: number;
  readonly state: 'applied' | 'undone' | 'partial';
}

export const applyId = (id: string, index: number): string => `${id}.apply${index}`;

/** Oldest first. Only the history says whether one is in force, so no crash leaves two accounts. */
export const appliesOf = ({ history }: Services, copy: CopyRow): Apply[] =>
  copy.applies_json.flatMap((taskCount, index) => {
    const id = applyId(copy.copy_id, index);
    if (!history.changes.get(id)) return [];
    const undo = undoStateOf(history, id) ?? 'redone';
    const settled = undo === 'redone' ? 'applied' : 'undone';
    return { id, index, taskCount, state: undo.startsWith('partly') ? 'partial' : settled };
  });

/** The latest apply that is in force, as is each one that it built on. The next one builds on it. */
export function lastInForce(services: Services, copy: CopyRow): Apply | undefined {
  const start = snapshotAt(services, copy.copy_id, 'start')?.tree;
  let [last, base] = [undefined as Apply | undefined, start];
  for (const apply of appliesOf(services, copy).filter(({ state }) => state === 'applied')) {
    const source = recordAt(services, copy.copy_id, `source${apply.index}`);
    // A copy that is gone has no sources left.
    if (![start, base].includes(source?.before?.tree)) continue;
    [last, base] = [apply, source?.after?.tree];
  }
  return last;
}

/** The copy as it was last applied, or else as it started. */
export function baseOf(services: Services, copy: CopyRow): Snapshot | undefined {
  const last = lastInForce(services, copy);
  return snapshotAt(services, copy.copy_id, last ? `source${last.index}` : 'start');
}

/** Whether an apply builds on just what is in force now. */
export const canFollow = (services: Services, copy: CopyRow, { index }: Apply): boolean =>
  recordAt(services, copy.copy_id, `source${index}`)?.before?.tree === baseOf(services, copy)?.tree;
