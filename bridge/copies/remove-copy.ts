import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { copyDir } from '../../leases/copy-workspace.js';
import type { CopyServices } from './services.js';

/** The caller holds the copy's lease. If this is cut short, the copy tidier finishes it. */
export async function removeCopy(
  { settings, store, snapshots }: CopyServices,
  id: string,
): Promise<void> {
  const folder = copyDir(settings.stateDir, id);
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 2 });
  const { root_path, state } = store.copies.get(id);
  snapshots.store.dropBaseline(join(folder, root_path));
  // A second try writes nothing first, so that it can free a disk that is full.
  if (state !== 'removing')
    store.commitToDisk(() => store.copies.update(id, { state: 'removing' }));
  await remove().catch(async () => {
    // Some tools, such as Go, make folders that even their owner may not change.
    await execa('chmod', ['-R', 'u+rwX', folder], { reject: false });
    await remove();
  });
  store.copies.update(id, { state: 'gone', sizeBytes: 0 });
}
