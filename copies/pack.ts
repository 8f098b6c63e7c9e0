// A discarded copy is packed: whatever the history holds is removed, and can be written back.
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { joinPath } from '../files/path.js';
import { removeTree } from '../files/remove-tree.js';
import { ancestorsOf, compare, type Snapshot, type Step } from '../history/tree.js';
import { planWrite } from '../history/write/plan.js';
import { writeChange } from '../history/write/write.js';
import { copyDir } from '../leases/copy-workspace.js';
import type { Workspace } from '../leases/workspace.js';
import type { CopyRow } from '../persistence/copies.js';
import { assertRoom } from './disk-use.js';
import { copyTree } from './fill/copy-tree.js';
import { isReal, lentDir, realRoot } from './mounts.js';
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
    await removeHeld(services, copy, now);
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
    const isOnTheWay = (path === '' ? kept.size > 0 : above.has(path)) && isReal(join(root, path));
    if (!isOnTheWay) return removeTree(join(root, path));
    for (const name of readdirSync(join(root, path))) await removeAllBut(joinPath(path, name));
  }
  await removeAllBut('');
  await removeTree(lentDir(services.settings.stateDir, copy.copy_id));
  return all;
}

/** Dependencies and caches come from the workdir again, as it is now. */
export async function restoreCopy(
  services: CopyServices,
  copy: CopyRow,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<void> {
  const { history, store } = services;
  const id = copy.copy_id;
  const { root, workdir } = workspace;
  assertRoom(services, id, 1);
  const last = snapshotAt(services, id, 'last');
  if (last) {
    await history.use(async () => {
      const all = await removeHeld(services, copy, last);
      mkdirSync(root, { recursive: true });
      const site = { history, folder: filesOf(services, copy), isShown: () => false };
      const plan = await planWrite(
        site,
        all.filter(({ after }) => !after?.skipped),
        signal,
      );
      history.changes.remove([`${id}.restore`]);
      await writeChange(site, plan, { kind: 'copy', id: `${id}.restore`, taskId: id }, signal);
      for (const { path } of all.filter(({ after }) => after?.skipped === 'cache')) {
        const isLent = copy.layout_json?.loans.some((loan) => loan.path === path);
        if (isLent) mkdirSync(join(root, path), { recursive: true });
        else if (isReal(join(workdir.root, path)))
          await copyTree({ from: workdir.root, to: root, start: path, signal });
      }
    });
  }
  signal.throwIfAborted();
  store.commitToDisk(() => store.copies.update(id, { state: 'ready' }));
  history.changes.remove([`${id}.last`]);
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
