import { execa } from 'execa';
import type { CopiesUse } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import { copyDir } from '../../leases/copy-workspace.js';
import { inMib } from '../snapshots/limits.js';
import type { CopyServices } from './services.js';

type Services = Pick<CopyServices, 'settings' | 'store'>;

export function copiesUse({ settings, store }: Services): CopiesUse {
  const copies = store.copies.onDisk();
  return {
    count: copies.length,
    size_bytes: copies.reduce((sum, copy) => sum + copy.size_bytes, 0),
    limit_bytes: settings.maxCopiesBytes,
  };
}

/** No copy is ever removed to make room, since it may hold work that was not applied. */
export function assertRoom(services: Services, moreBytes: number): void {
  const { count, size_bytes, limit_bytes } = copiesUse(services);
  if (size_bytes + moreBytes <= limit_bytes) return;
  throw new ServerFsError(
    'COPY_LIMIT_REACHED',
    `private copies may take ${inMib(limit_bytes)} in all, and this one does not fit beside what is there (${count}, with ${inMib(size_bytes)}). Free some with discard_agent_task, submit without isolated, or ask the owner to raise SERVERFS_AGENT_MAX_COPIES_BYTES.`,
  );
}

/** Stores what a copy takes now, after a set-up or a task may have added to it. */
export async function measureCopy(
  services: Services,
  id: string,
  signal: AbortSignal,
): Promise<void> {
  const sizeBytes = await sizeOnDisk(copyDir(services.settings.stateDir, id), signal);
  if (sizeBytes !== undefined) services.store.copies.update(id, { sizeBytes });
}

export async function sizeOnDisk(
  folder: string,
  signal?: AbortSignal,
): Promise<number | undefined> {
  const options = { reject: false, ...(signal && { cancelSignal: signal }) };
  const { stdout } = await execa('du', ['-sk', folder], options);
  const kib = Number.parseInt(stdout, 10);
  return Number.isNaN(kib) ? undefined : kib * 1024;
}
