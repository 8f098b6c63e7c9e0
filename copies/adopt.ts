import { rmSync } from 'node:fs';
import { copyDir } from '../leases/copy-workspace.js';
import type { CopyRow } from '../persistence/copies.js';
import { keepSnapshot, recordAt, recordIdsOf } from './records.js';
import type { CopyServices } from './services.js';
import { filesOf } from './work.js';

/**
 * Takes over the copies of database format 5, once their snapshots are in the history. There, a
 * copy's start was its first task's own snapshot, and nothing was pinned. It is safe to run again.
 */
export function adoptOldCopies(services: CopyServices): void {
  const { settings, store, history } = services;
  const isOld = ({ layout_json, acted_at }: CopyRow): boolean => !layout_json && !acted_at;
  for (const copy of store.copies.all().filter(isOld)) {
    const { copy_id: id, state } = copy;
    for (const ending of ['lock', 'marker'])
      rmSync(`${copyDir(settings.stateDir, id)}.${ending}`, { force: true });
    if (state === 'discarded' && !recordAt(services, id, 'last'))
      store.copies.update(id, { state: 'removing' });
    const before = history.changes.get(id)?.before;
    if (!before || state === 'preparing' || recordAt(services, id, 'start')) continue;
    for (const recordId of recordIdsOf(copy)) history.changes.pin(recordId, true);
    keepSnapshot(services, filesOf(services, copy), [id, 'start'], { before });
  }
}
