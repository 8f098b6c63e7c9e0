import { constants } from 'node:fs';
import type { Log } from '../../contract/log.js';
import { pathError, writeError } from '../../files/errors.js';
import { openDirectory, withOpened } from '../../files/open.js';
import { Pacer } from '../../files/pacer.js';
import { parentOf } from '../../files/path.js';
import { changeEntry, type Target } from '../../files/write/change-entry.js';
import type { Folder } from '../../settings/settings.js';
import type { Found } from './inspect.js';
import type { Objects } from './objects.js';
import type { UndoPlan } from './plan-undo.js';
import { remove, restore, setDirectoryMode } from './restore.js';

/** Throws whatever can be known to stop the plan half way: a lost copy, or a missing right. */
export async function assertFeasible(
  folder: Folder,
  objects: Objects,
  plan: UndoPlan,
): Promise<void> {
  const pacer = new Pacer();
  for (const { path, before, found } of plan.restorations) {
    if (pacer.due) await pacer.rest();
    if (before.kind !== 'directory') objects.get(before.hash);
    if (before.kind === 'file' && found?.kind === 'file') assertOwned(folder, path, found);
  }
  for (const { path, found } of [...plan.unlocks, ...plan.modes]) {
    if (found) assertOwned(folder, path, found);
  }
  const madeWritable = new Set([...plan.unlocks, ...plan.restorations].map(({ path }) => path));
  const written = [...plan.removals, ...plan.restorations].map(({ path }) => parentOf(path));
  for (const path of new Set(written)) {
    if (!madeWritable.has(path)) await assertWritable(folder, path);
  }
}

/** A kill at any point leaves each path in a state that `planUndo` takes up again. */
export async function applyUndo(
  folder: Folder,
  objects: Objects,
  plan: UndoPlan,
  log: Log,
  signal?: AbortSignal,
): Promise<void> {
  const change = (path: string, work: (target: Target) => Promise<void>): Promise<void> => {
    signal?.throwIfAborted();
    return changeEntry(folder, path, 'alter', log, work);
  };

  for (const { path, mode } of plan.unlocks) await change(path, (at) => setDirectoryMode(at, mode));
  for (const { path, found } of plan.removals) await change(path, (at) => remove(at, found));
  for (const { path, before, found } of plan.restorations) {
    await change(path, (at) => restore(at, objects, before, found));
  }
  for (const { path, mode } of plan.modes) await change(path, (at) => setDirectoryMode(at, mode));
}

function assertOwned(folder: Folder, path: string, { stats }: Found): void {
  const uid = process.geteuid?.();
  if (uid === 0 || uid === Number(stats.uid)) return;
  const detail = 'belongs to another user, so undo could not restore it. Nothing was undone.';
  throw pathError('METADATA_PRESERVATION_FAILED', folder, path, detail);
}

function assertWritable(folder: Folder, path: string): Promise<void> {
  return withOpened(openDirectory, folder, path, async ({ handle }) => {
    try {
      handle.assertAccess(constants.W_OK | constants.X_OK);
    } catch (error) {
      throw writeError(error, folder, path);
    }
  });
}
