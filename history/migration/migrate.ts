import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ServerFsError } from '../../contract/errors.js';
import { causeOf, HistoryFailure } from '../failures.js';
import type { History } from '../history.js';
import type { Change } from '../store/changes.js';
import {
  type Entry,
  isAmong,
  isDirectory,
  kindOf,
  NO_STATUS,
  reversed,
  type Snapshot,
  type Step,
  treeOf,
} from '../tree.js';
import {
  type OldEntry,
  type OldRecord,
  type OldSnapshot,
  objectFiles,
  oldPlan,
  oldTree,
  packedContents,
  parseOrNothing,
  readRecords,
} from './old-store.js';

/** Where a task ran, from the task's own row. Nothing if the task is gone. */
export type PlaceOfTask = (taskId: string) => Pick<Change, 'alias' | 'folderId'> | undefined;

/**
 * Turns each record of `snapshots/v1` into a change whose id is the record's key. The old folder
 * goes only once all of them are on disk, so after a kill the next start goes on with the rest.
 */
export function migrateSnapshots(history: History, stateDir: string, placeOf: PlaceOfTask): void {
  const dir = join(stateDir, 'snapshots/v1');
  if (!existsSync(dir)) return;
  try {
    history.useAtOnce(() => {
      const { objects, changes } = history;
      const records = readRecords(dir).filter(({ key }) => !changes.get(key));
      if (records.length === 0) return;
      for (const bytes of packedContents(dir)) objects.put(bytes);
      for (const path of objectFiles(dir)) objects.adopt(path);
      const converter = new Converter(history);
      changes.onDisk(() => {
        for (const record of records) converter.add(record, placeOf);
      });
    });
    rmSync(join(stateDir, 'snapshots'), { recursive: true });
  } catch (error) {
    const message = `${dir} could not be moved into the history, as ${causeOf(error)}. Nothing was lost: mend that and start again.`;
    throw new ServerFsError('STATE_UNUSABLE', message, { cause: error });
  }
}

class Converter {
  readonly #history: History;
  /** New hashes by old ones. Snapshots share most of their trees. */
  readonly #trees = new Map<string, string>();

  constructor(history: History) {
    this.#history = history;
  }

  add(record: OldRecord, placeOf: PlaceOfTask): void {
    const { changes, objects } = this.#history;
    const { key: id, root, lastMove, coverage } = record;
    const [taskId = id, part] = id.split('.');
    const place = placeOf(taskId);
    if (!place) return;
    const folder = { root, alias: place.alias };
    const kind = part === undefined ? 'task' : part.startsWith('apply') ? 'apply' : 'copy';
    const [before, after] = [this.#snapshot(record.before), this.#snapshot(record.after)];
    const failure = record.before.failure ?? record.after?.failure ?? DAMAGED;
    const plan = lastMove && parseOrNothing(oldPlan, this.#get(lastMove.journal));
    const wasIncomplete = coverage?.coverage !== 'whole' || Boolean(plan?.left.length);
    changes.add(
      folder,
      { kind, id, taskId },
      {
        ...place,
        ...(record.before.startedAt > 0 && { madeAt: record.before.startedAt }),
        before,
        after,
        coverage,
        failure:
          before && (after || !record.after) ? undefined : `a snapshot failed, as ${failure}`,
        isLate: record.recovered,
        isFinished: kind !== 'task' || !before || record.after !== undefined,
        isPinned: Boolean(
          lastMove && (!lastMove.isFinished || (lastMove.direction === 'undo' && wasIncomplete)),
        ),
      },
    );
    if (!lastMove || !plan) return;

    const addRun = (runKind: 'undo' | 'redo', steps: Step[]): void =>
      void changes.add(
        folder,
        { kind: runKind, parentId: id, taskId },
        {
          ...place,
          before: { tree: treeOf(objects, steps, 'before'), takenAt: 0 },
          after: { tree: treeOf(objects, steps, 'after'), takenAt: 0 },
          isFinished: lastMove.isFinished || runKind !== lastMove.direction,
        },
      );
    const undone = plan.steps.map(({ path, from, to }) => ({
      path,
      before: from && entryOf(from),
      after: to && entryOf(to),
    }));
    addRun('undo', undone);
    if (lastMove.direction === 'undo') return;
    const left = new Set(plan.left.map(({ path }) => path));
    addRun('redo', undone.filter(({ path }) => !isAmong(left, path)).map(reversed));
  }

  #snapshot(old: OldSnapshot | undefined): Snapshot | undefined {
    const tree = old?.tree && this.#tree(old.tree);
    return old && tree
      ? { tree, takenAt: old.startedAt, unseen: old.unseen ? [''] : [] }
      : undefined;
  }

  /** Nothing if it, or a tree below it, is damaged. */
  #tree(oldHash: string): string | undefined {
    const converted = this.#trees.get(oldHash);
    const old = converted ? undefined : parseOrNothing(oldTree, this.#get(oldHash));
    if (!old) return converted;
    const tree = new Map<string, Entry>();
    for (const each of old.entries.filter(({ reason }) => reason !== 'reserved')) {
      const entry = entryOf(each);
      if (isDirectory(entry) && entry.hash) entry.hash = this.#tree(entry.hash);
      if (!entry.hash && !entry.skipped) return undefined;
      tree.set(each.name, entry);
    }
    const hash = this.#history.objects.putTree(tree);
    this.#trees.set(oldHash, hash);
    return hash;
  }

  #get(hash: string): Buffer | undefined {
    try {
      return this.#history.objects.get(hash);
    } catch (error) {
      if (error instanceof HistoryFailure) return undefined;
      throw error;
    }
  }
}

const DAMAGED = 'its files were missing or damaged';

const SKIPPED: Readonly<Record<string, Entry['skipped']>> = {
  filtered: 'denied',
  special: 'special',
  unreadable: 'unreadable',
};

/** The old store kept nothing that git ignores, and no repository: they were past its limits. */
function entryOf({ status, hash, reason = '', inside }: OldEntry): Entry {
  const known = status ?? NO_STATUS;
  return {
    kind: kindOf(known),
    ...known,
    hash,
    skipped: hash ? undefined : (SKIPPED[reason] ?? 'limit'),
    digest: inside ?? (reason === 'repository' ? reason : undefined),
    isIgnored: reason === 'ignored' || undefined,
  };
}
