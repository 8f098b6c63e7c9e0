import { execa } from 'execa';
import type { CopiesUse } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import { copyDir } from '../../leases/copy-workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import { inMib } from '../snapshots/limits.js';
import type { CopyServices } from './services.js';

type Services = Pick<CopyServices, 'settings' | 'store'>;

export function copiesUse({ settings, store }: Services): CopiesUse {
  const copies = store.copies.onDisk();
  return {
    count: copies.length,
    size_bytes: sizeOf(copies),
    limit_bytes: settings.maxCopiesBytes,
  };
}

/** No copy is ever removed to make room, since it may hold work that was not applied. */
export function assertRoom({ settings, store }: Services, id: string, bytes: number): void {
  const others = store.copies.onDisk().filter(({ copy_id }) => copy_id !== id);
  const limit = settings.maxCopiesBytes;
  if (sizeOf(others) + bytes <= limit) return;
  const fault =
    bytes > limit
      ? 'alone takes more. Submit without isolated'
      : `does not fit beside what is there (${others.length}, with ${inMib(sizeOf(others))}). Free some with discard_agent_task, submit without isolated`;
  throw new ServerFsError(
    'COPY_LIMIT_REACHED',
    `private copies may take ${inMib(limit)} in all, and this one ${fault}, or ask the owner to raise SERVERFS_AGENT_MAX_COPIES_BYTES.`,
  );
}

const sizeOf = (copies: readonly CopyRow[]): number =>
  copies.reduce((sum, copy) => sum + copy.size_bytes, 0);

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
