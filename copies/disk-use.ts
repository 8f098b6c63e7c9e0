import { execa } from 'execa';
import type { CopiesUse } from '../contract/copies.js';
import { ServerFsError } from '../contract/errors.js';
import { inMib } from '../contract/limits.js';
import { copyDir } from '../leases/copy-workspace.js';
import type { CopyRow } from '../persistence/copies.js';
import type { CopyServices } from './services.js';

type Services = Pick<CopyServices, 'settings' | 'store'>;

/** A discarded copy does not count, since its files are about to be the history's. */
const inUse = ({ store }: Services): CopyRow[] =>
  store.copies.all().filter(({ state }) => state === 'preparing' || state === 'ready');

const sizeOf = (copies: readonly CopyRow[]): number =>
  copies.reduce((sum, copy) => sum + copy.size_bytes, 0);

export function copiesUse(services: Services): CopiesUse {
  const copies = inUse(services);
  const limit_bytes = services.settings.maxCopiesBytes;
  return { count: copies.length, size_bytes: sizeOf(copies), limit_bytes };
}

/** No copy is ever removed to make room, since it may hold work that was not applied. */
export function assertRoom(services: Services, id: string, bytes: number): void {
  const others = inUse(services).filter(({ copy_id }) => copy_id !== id);
  const limit = services.settings.maxCopiesBytes;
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

/** The use is checked against the limit, and stored for other copies to see, at this interval. */
const CHECK_EVERY_BYTES = 2 ** 24;
const BLOCK_BYTES = 4096;

/** Counts what a copy takes while it is filled. Both functions throw once that is too much. */
export function createMeter(
  services: Services,
  id: string,
): { add: (bytes: number) => void; store: () => void } {
  let [total, stored] = [0, 0];
  function store(): void {
    assertRoom(services, id, total);
    services.store.copies.update(id, { size_bytes: total });
    stored = total;
  }
  return {
    add(bytes) {
      total += Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
      if (total - stored >= CHECK_EVERY_BYTES) store();
    },
    store,
  };
}

/** Stores what a copy takes now, after a set-up or a task may have added to it. */
export async function measureCopy(
  services: Services,
  id: string,
  signal: AbortSignal,
): Promise<void> {
  const size_bytes = await sizeOnDisk(copyDir(services.settings.stateDir, id), signal);
  if (size_bytes !== undefined) services.store.copies.update(id, { size_bytes });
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
