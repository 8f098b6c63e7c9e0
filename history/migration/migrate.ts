import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ServerFsError } from '../../contract/errors.js';
import { parseJson } from '../../wire/json.js';
import { causeOf, unlessDamaged } from '../failures.js';
import type { History } from '../history.js';
import type { Change, Maker } from '../store/changes.js';
import type { Objects } from '../store/objects.js';
import { isAmong, isDirectory, reversed, type Step, sidesOf } from '../tree.js';
import * as old from './old-store.js';

type Place = Pick<Change, 'alias' | 'folderId'>;

/**
 * Turns each record of `snapshots/v1` into a change whose id is the record's key. The old folder
 * goes only once all of them are on disk, so after a kill the next start does it again. `placeOf`
 * says where a task ran, unless the task is gone.
 */
export function migrateSnapshots(
  history: History,
  stateDir: string,
  placeOf: (taskId: string) => Place | undefined,
): void {
  const dir = join(stateDir, 'snapshots/v1');
  if (!existsSync(dir)) return;
  try {
    history.useAtOnce(() => {
      const { objects, changes } = history;
      const records = old.readRecords(dir).filter(({ id }) => !changes.get(id));
      if (records.length > 0) for (const bytes of old.contentsIn(dir)) objects.put(bytes);
      const convert = snapshotConverter(objects);
      changes.onDisk(() => {
        for (const record of records) {
          const place = placeOf(record.taskId);
          if (place) addChange(history, record, place, convert);
        }
      });
    });
    rmSync(join(stateDir, 'snapshots'), { recursive: true });
  } catch (error) {
    const message = `${dir} could not be moved into the history, as ${causeOf(error)}. Nothing was lost: mend that and start again.`;
    throw new ServerFsError('STATE_UNUSABLE', message, { cause: error });
  }
}

function addChange(
  { changes, objects }: History,
  record: old.Record,
  { alias, folderId }: Place,
  convert: ReturnType<typeof snapshotConverter>,
): void {
  const { id, taskId, kind, root, lastMove, coverage } = record;
  const madeAt = Math.floor(record.before.startedAt) || undefined;
  const add = (maker: Maker, state: Partial<Change>): void =>
    void changes.add({ root, alias }, { ...maker, taskId }, { ...state, folderId, madeAt });
  const [before, after] = [convert(record.before), convert(record.after)];
  const cause = record.before.failure ?? record.after?.failure ?? DAMAGED;
  const plan = lastMove && parseJson(old.plan, bytesOf(objects, lastMove.journal));
  const wasIncomplete = coverage?.coverage !== 'whole' || Boolean(plan?.left.length);
  const state = {
    failure: before && (after || !record.after) ? undefined : `a snapshot failed, as ${cause}`,
    isLate: record.recovered,
    isFinished: kind !== 'task' || !before || record.after !== undefined,
    isPinned:
      lastMove && (!lastMove.isFinished || (lastMove.direction === 'undo' && wasIncomplete)),
  };
  add({ kind, id }, { ...state, before, after, coverage });
  if (!lastMove || !plan) return;

  const addRun = (run: 'undo' | 'redo', steps: Step[]): void => {
    const isFinished = lastMove.isFinished || run !== lastMove.direction;
    add({ kind: run, parentId: id }, { ...sidesOf(objects, steps), isFinished });
  };
  const undone = plan.steps.map(({ path, from, to }) => ({ path, before: from, after: to }));
  const left = new Set(plan.left.map(({ path }) => path));
  addRun('undo', undone);
  if (lastMove.direction === 'redo')
    addRun('redo', undone.filter(({ path }) => !isAmong(left, path)).map(reversed));
}

const DAMAGED = 'its files were missing or damaged';

/** The converter gives nothing for a snapshot that has a damaged tree. */
function snapshotConverter(objects: Objects) {
  // New hashes by old ones. Snapshots share most of their trees.
  const converted = new Map<string, string>();

  function convertTree(hash: string): string | undefined {
    const entries = converted.has(hash) ? undefined : parseJson(old.tree, bytesOf(objects, hash));
    if (!entries) return converted.get(hash);
    for (const entry of entries.values()) {
      if (isDirectory(entry) && entry.hash) entry.hash = convertTree(entry.hash);
      if (!entry.hash && !entry.skipped) return undefined;
    }
    return converted.set(hash, objects.putTree(entries)).get(hash);
  }

  return (snapshot: old.Record['after']): Change['after'] => {
    const tree = snapshot?.tree && convertTree(snapshot.tree);
    if (!snapshot || !tree) return undefined;
    return { tree, takenAt: snapshot.startedAt, unseen: snapshot.unseen ? [''] : [] };
  };
}

const bytesOf = (objects: Objects, hash: string) => unlessDamaged(() => objects.get(hash));
