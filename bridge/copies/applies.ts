// The history of a copy's applies. Each is a record in the snapshot store, whose own state says
// whether it is in the workdir now, so a crash can never leave two accounts of that.
import type { Isolation } from '../../contract/copies.js';
import type { CopyRow } from '../../persistence/copies.js';
import type { CopyServices } from './services.js';

export interface Apply {
  /** The record of what it changed in the workdir, which undo and redo work on. */
  readonly key: string;
  /** The record of what the copy held by then, without what was left out. */
  readonly sourceKey: string;
  /** It brought the work of this many of the copy's first tasks. */
  readonly taskCount: number;
  readonly state: 'applied' | 'undone' | 'partial';
}

export const applyKeys = (id: string, index: number): Pick<Apply, 'key' | 'sourceKey'> => ({
  key: `${id}.apply${index}`,
  sourceKey: `${id}.source${index}`,
});

/** The record of what a copy held when it was discarded. */
export const lastKey = (id: string): string => `${id}.last`;

/** The record of what a copy held before the owner's set-up command ran. */
export const originKey = (id: string): string => `${id}.origin`;

/** Every record that a copy may have beside those of its tasks. */
export const recordKeysOf = ({ copy_id: id, applies_json: applies }: CopyRow): string[] => [
  originKey(id),
  lastKey(id),
  ...[...applies, 0].flatMap((_, index) => Object.values(applyKeys(id, index))),
];

/** Oldest first. Those that are applied come before those that are not. */
export const appliesOf = ({ snapshots }: CopyServices, copy: CopyRow): Apply[] =>
  copy.applies_json.map((taskCount, index) => {
    const keys = applyKeys(copy.copy_id, index);
    const state = snapshots.viewOf(keys.key)?.state ?? 'undone';
    const settled = state === 'redone' ? 'applied' : 'undone';
    return { ...keys, taskCount, state: state.startsWith('partly') ? 'partial' : settled };
  });

/** The apply that first brought this task's work, and those that followed with no task between. */
export function appliesOfTask(services: CopyServices, copy: CopyRow, taskId: string): Apply[] {
  const position = services.store.copies.tasksIn(copy.copy_id).indexOf(taskId);
  const since = appliesOf(services, copy).filter(({ taskCount }) => position < taskCount);
  return since.filter(({ taskCount }) => taskCount === since[0]?.taskCount);
}

/** Whether some task of the copy may have changed it, and has not been applied. */
export function hasWorkWaiting(services: CopyServices, copy: CopyRow): boolean {
  const last = lastInForce(services, copy);
  const later = services.store.copies.tasksIn(copy.copy_id).slice(last?.taskCount ?? 0);
  return !later.every((id) => services.snapshots.isUnchanged(id));
}

/** Whether the copy had more than the last apply that is in force could bring. */
export function applyLeftSomeOut(services: CopyServices, copy: CopyRow): boolean {
  const last = lastInForce(services, copy);
  return last !== undefined && services.snapshots.leftSomeOut(last.key);
}

const lastInForce = (services: CopyServices, copy: CopyRow): Apply | undefined =>
  appliesOf(services, copy).findLast(({ state }) => state === 'applied');

export function isolationOf(
  services: CopyServices,
  copyId: string | null,
  taskId: string,
): Isolation {
  if (copyId === null) return {};
  const copy = services.store.copies.get(copyId);
  const states = appliesOfTask(services, copy, taskId).map(({ state }) => state);
  const state = states.includes('partial') ? 'partial' : states[0];
  return {
    isolated: true,
    applied: state === 'applied',
    ...(services.snapshots.isUnchanged(taskId) && { nothing_to_apply: true }),
    ...(state === 'partial' && { partly_applied: true }),
    discarded: isDiscarded(copy),
  };
}

export const isDiscarded = ({ state }: CopyRow): boolean =>
  state === 'removing' || state === 'gone';
