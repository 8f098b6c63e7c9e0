// A discarded copy is packed: whatever the history holds is removed, and can be written back.

import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin, joinPath, parentOf } from '../files/path.js';
import { removeTree } from '../files/remove-tree.js';
import { ancestorsOf, compare, entryAt, type Snapshot, type Step } from '../history/tree.js';
import { planWrite } from '../history/write/plan.js';
import { writeChange } from '../history/write/write.js';
import { copyDir } from '../leases/copy-workspace.js';
import type { Workspace } from '../leases/workspace.js';
import { hasNoLink } from '../linux/real-path.js';
import type { CopyRow } from '../persistence/copies.js';
import { createMeter } from './disk-use.js';
import { copyTree } from './fill/copy-tree.js';
import { Lender } from './fill/lend.js';
import { followLoans, noteLoans } from './loans.js';
import { lentDir, makeRoot, realRoot } from './places.js';
import { keepSnapshot, recordIdsOf, snapshotAt } from './records.js';
import type { CopyServices } from './services.js';
import { filesOf, isUnread, readWork } from './work.js';

/** The caller holds the copy's lease. It is safe to run again after a kill. */
export async function packCopy(
  services: CopyServices,
  copy: CopyRow,
  signal: AbortSignal,
): Promise<void> {
  const id = copy.copy_id;
  await services.history.use(async () => {
    const { start, now } = await readWork(services, copy, signal);
    keepSnapshot(services, filesOf(services, copy), [id, 'last'], { before: start, after: now });
    await removeHeld(services, await followLoans(services, id), now);
  });
  services.store.copies.update(id, { size_bytes: 0 });
}

/** Leaves what the snapshot could not read, and lent data, where an overlay marks what was deleted. */
async function removeHeld(services: CopyServices, copy: CopyRow, last: Snapshot): Promise<Step[]> {
  const { objects } = services.history;
  const root = realRoot(services.settings.stateDir, copy);
  const all = await compare(objects, undefined, last.tree);
  const lent = copy.layout_json?.loans.filter(({ kind }) => kind === 'data') ?? [];
  const kept = new Set([...all.filter(isUnread), ...lent].map(({ path }) => path));
  const above = ancestorsOf(kept);

  async function removeAllBut(path: string): Promise<void> {
    if (kept.has(path)) return;
    const isOnTheWay =
      (path === '' ? kept.size > 0 : above.has(path)) && hasNoLink(join(root, path));
    if (!isOnTheWay) return removeTree(join(root, path));
    for (const name of readdirSync(join(root, path))) await removeAllBut(joinPath(path, name));
  }
  await removeAllBut('');
  await removeTree(lentDir(services.settings.stateDir, copy.copy_id));
  return all;
}

interface RestoreOrder {
  readonly copy: CopyRow;
  readonly workspace: Workspace;
  readonly hasOverlays: boolean;
}

export async function restoreCopy(
  services: CopyServices,
  order: RestoreOrder,
  signal: AbortSignal,
): Promise<void> {
  const { history, store } = services;
  const { copy, workspace } = order;
  const id = copy.copy_id;
  const last = snapshotAt(services, id, 'last');
  if (last) {
    await history.use(async () => {
      const all = await removeHeld(services, copy, last);
      const held = all.filter(({ after }) => !after?.skipped);
      const meter = createMeter(services, id);
      for (const { after } of held) meter.add(after?.size ?? 0);
      meter.store();
      makeRoot(workspace.root);
      const site = { history, folder: filesOf(services, copy), isShown: () => false };
      const plan = await planWrite(site, held, signal);
      history.changes.remove([`${id}.restore`]);
      await writeChange(site, plan, { kind: 'copy', id: `${id}.restore`, taskId: id }, signal);
      const caches = all.filter(({ after }) => after?.skipped === 'cache').map(({ path }) => path);
      await restoreCaches(services, order, caches, meter.add, signal);
      meter.store();
      const own = entryAt(history.objects, last.tree, '');
      if (own) chmodSync(workspace.root, own.mode);
    });
  }
  signal.throwIfAborted();
  store.commitToDisk(() => store.copies.update(id, { state: 'ready' }));
  history.changes.remove([`${id}.last`]);
}

/** They come from the workdir as it is now, so each is copied or lent as it would be in a new copy. */
async function restoreCaches(
  { settings, store }: CopyServices,
  { copy, workspace: { root, workdir }, hasOverlays }: RestoreOrder,
  caches: readonly string[],
  spend: (bytes: number) => void,
  signal: AbortSignal,
): Promise<void> {
  const layout = copy.layout_json;
  const lender = new Lender(hasOverlays, settings.maxCopiesBytes, signal);
  for (const cache of caches.filter((path) => hasNoLink(join(workdir.root, path)))) {
    if (workdir.reservedPaths.some((path) => isWithin(path, cache))) continue;
    await copyTree({
      from: workdir.root,
      to: root,
      start: parentOf(cache),
      choose(entry, directory) {
        // A copy of format 5 can borrow nothing.
        if (layout && entry.path === cache) return lender.choose(entry, directory, 'cache');
        return isWithin(entry.path, cache) ? 'copy' : 'leave';
      },
      spend,
      signal,
    });
  }
  if (!layout) return;
  const data = layout.loans.filter(({ kind }) => kind === 'data');
  const loans = [...data, ...noteLoans(root, lender.loans)];
  store.copies.update(copy.copy_id, { layout_json: { ...layout, loans } });
}

/** If this is cut short, it can be run again. */
export async function removeCopy(
  { settings, store, history }: CopyServices,
  id: string,
): Promise<void> {
  const copy = store.copies.get(id);
  // A second try writes nothing first, so that it can free a disk that is full.
  if (copy.state !== 'removing')
    store.commitToDisk(() => store.copies.update(id, { state: 'removing' }));
  await removeTree(copyDir(settings.stateDir, id));
  history.changes.remove(recordIdsOf(copy));
  store.copies.update(id, { state: 'gone', size_bytes: 0 });
}
