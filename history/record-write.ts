// A write of the chat's as a change. Its paths are stored before the write, and again after it.

import { ServerFsError } from '../contract/errors.js';
import { openDirectory } from '../files/open.js';
import { parentOf } from '../files/path.js';
import { oneAtATime } from '../files/write/one-at-a-time.js';
import { closing } from '../linux/handle.js';
import type { Folder } from '../settings/settings.js';
import { type CaptureOptions, capture } from './capture/capture.js';
import { causeOf, HistoryFailure } from './failures.js';
import type { Change } from './store/changes.js';
import type { Store } from './store/store.js';
import { compare } from './tree.js';
import { clearDrafts } from './write/writer.js';

export interface Write extends Pick<CaptureOptions, 'isShallow' | 'moved'> {
  /** The name of the tool. */
  readonly label: string;
  /** All that the write may change. A directory stands for everything in it. */
  readonly paths: readonly string[];
  /** Refuses the write unless all that it may destroy is kept. */
  readonly mustKeep?: boolean;
}

export interface Recorded<Result> {
  readonly result: Result;
  /** Null if nothing changed, or nothing could be recorded. */
  readonly change_id: string | null;
  readonly note?: string;
}

/** Runs `work`, even where the history cannot be kept. The caller holds the lease. */
export function recordWrite<Result>(
  history: Store,
  folder: Folder,
  write: Write,
  work: () => Promise<Result>,
): Promise<Recorded<Result>> {
  const keys = [...new Set([...write.paths, ...(write.moved ?? [])])].sort();
  // Two writes to one path take turns, or each record could hold the other's work.
  const inTurn = keys.reduceRight(
    (next, path) => () => oneAtATime(`history ${folder.root}/${path}`, next),
    () => record(history, folder, write, work),
  );
  return inTurn();
}

async function record<Result>(
  history: Store,
  folder: Folder,
  { label, paths, isShallow, moved = [], mustKeep }: Write,
  work: () => Promise<Result>,
): Promise<Recorded<Result>> {
  let outcome: Promise<Result> | undefined;
  try {
    return await history.use(async () => {
      const { filters, reservedPaths } = folder;
      const scope = { only: paths, isShallow, moved, filters, reservedPaths };
      const before = await capture(history, folder, scope);
      if (mustKeep && before.leftOut) throw new HistoryFailure('it is too large for the history');
      const state = { before, scope, isFinished: false };
      const { changes } = history;
      const change = changes.onDisk(() => changes.add(folder, { kind: 'write', label }, state));
      outcome = work();
      await Promise.allSettled([outcome]);
      const change_id = await finish(history, folder, change, false);
      return { result: await outcome, change_id, ...(before.leftOut && { note: TOO_LARGE }) };
    });
  } catch (error) {
    const cause = causeOf(error);
    if (mustKeep && !outcome) {
      const detail = `nothing was changed: this could not be undone, as ${cause}. Delete less at a time, or ask the person at the server.`;
      throw new ServerFsError('SNAPSHOT_UNAVAILABLE', detail);
    }
    const result = await (outcome ?? work());
    history.log.warn('change_not_recorded', { workdir: folder.alias, cause });
    return { result, change_id: null, note: `This cannot be undone, as ${cause}.` };
  }
}

const TOO_LARGE =
  'This cannot be undone in full: the old content was too large for the history to keep.';

async function finish(
  history: Store,
  folder: Folder,
  change: Change,
  isLate: boolean,
): Promise<string | null> {
  const after = await capture(history, folder, change.scope);
  if ((await compare(history.objects, change.before?.tree, after.tree)).length === 0) {
    history.changes.remove([change.id]);
    return null;
  }
  history.changes.update(change.id, { after, isLate, scope: undefined, isFinished: true });
  return change.id;
}

/** Completes the records of writes whose server was killed. Nobody else may be using the store. */
export async function finishKilledWrites(history: Store): Promise<void> {
  for (const change of history.changes.unfinished()) {
    if (!change.scope) continue;
    const folder = { ...change, ...change.scope };
    try {
      const parents = change.scope.only.map(parentOf);
      closing(openDirectory(folder, '').handle, (root) => clearDrafts(root, parents));
      await finish(history, folder, change, true);
    } catch (error) {
      history.log.warn('change_not_recorded', { workdir: change.alias, cause: causeOf(error) });
    }
  }
}
