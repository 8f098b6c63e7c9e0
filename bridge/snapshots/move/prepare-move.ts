// What must be so before a move writes anything: it can finish, and it destroys nothing.
import { constants } from 'node:fs';
import { pathError, writeError } from '../../../files/errors.js';
import { Pacer } from '../../../files/pacer.js';
import { nameOf, parentOf } from '../../../files/path.js';
import { DamagedStore } from '../failures.js';
import { hashOfContent, type Objects } from '../objects.js';
import { contentOf, type Found, isSameFile } from './inspect.js';
import type { MovePlan } from './plan-move.js';
import { type Site, withDirectories } from './site.js';
import { changedMeanwhile } from './write-entries.js';

/** So much of what a check has read is held for the write, which need not read it again. */
const HELD_BYTES = 2 ** 26;

/**
 * Throws whatever can be known to stop the plan half way: a lost copy, or a missing right. Gives
 * some of the contents that the plan writes, by hash.
 */
export async function assertFeasible(
  site: Site,
  plan: MovePlan,
  signal?: AbortSignal,
): Promise<ReadonlyMap<string, Buffer>> {
  const pacer = new Pacer(signal);
  const contents = new Map<string, Buffer>();
  let room = HELD_BYTES;
  for (const { path, to, found } of plan.creations) {
    if (pacer.due) await pacer.rest();
    if (to.kind === 'file' && found?.kind === 'file') assertOwned(site, path, found);
    if (to.kind === 'directory') continue;
    if (!to.hash) throw new DamagedStore('a step has no content');
    if (contents.has(to.hash)) continue;
    const content = site.objects.getContent(to.hash, to.status.size);
    if (!Buffer.isBuffer(content)) await hashOfContent(content);
    else if ((room -= content.length) >= 0) contents.set(to.hash, content);
  }
  for (const { path, found } of [...plan.unlocks, ...plan.modes]) {
    if (found) assertOwned(site, path, found);
  }

  const madeWritable = new Set([...plan.unlocks, ...plan.creations].map(({ path }) => path));
  const written = [...plan.removals, ...plan.creations].map(({ path }) => parentOf(path));
  await withDirectories(site, async (directories) => {
    for (const path of new Set(written)) {
      try {
        if (!madeWritable.has(path)) directories.open(path).assertAccess(WRITE_AND_ENTER);
      } catch (error) {
        throw writeError(error, site.folder, site.show(path));
      }
    }
  });
  return contents;
}

const WRITE_AND_ENTER = constants.W_OK | constants.X_OK;

/**
 * Makes sure that the store has every file and link that the plan removes or overwrites. Gives
 * their hashes by path. The caller flushes them.
 */
export function keepWhatGoes(
  site: Site,
  plan: MovePlan,
  signal?: AbortSignal,
): Promise<Map<string, string>> {
  const { objects } = site;
  return withDirectories(site, async (directories) => {
    const pacer = new Pacer(signal);
    const hashes = new Map<string, string>();
    for (const { path, found } of [...plan.removals, ...plan.creations]) {
      if (!found || found.kind === 'directory' || hashes.has(path)) continue;
      if (pacer.due) await pacer.rest();
      if (found.hash && (await isWhole(objects, found.hash, found.status.size))) {
        hashes.set(path, found.hash);
        continue;
      }
      const [parent, name] = [directories.open(parentOf(path)), nameOf(path)];
      const content = contentOf(parent, name, found);
      const hash = content && (await objects.putContent(content));
      if (!hash || !isSameFile(parent.statusOf(name), found.status))
        throw changedMeanwhile(site, path);
      hashes.set(path, hash);
    }
    return hashes;
  });
}

/** Checks the content too, since a kill or a full disk can leave an object short. */
export async function isWhole(objects: Objects, hash: string, size: number): Promise<boolean> {
  try {
    const content = objects.getContent(hash, size);
    if (!Buffer.isBuffer(content)) await hashOfContent(content);
    return true;
  } catch (error) {
    if (error instanceof DamagedStore) return false;
    throw error;
  }
}

function assertOwned(site: Site, path: string, { status }: Found): void {
  const uid = process.geteuid?.();
  if (uid === 0 || uid === status.uid) return;
  const detail = 'belongs to another user, so it could not be restored. Nothing was changed.';
  throw pathError('METADATA_PRESERVATION_FAILED', site.folder, site.show(path), detail);
}
