import { closeSync, fstatSync, fsync, openSync, statfsSync } from 'node:fs';
import { promisify } from 'node:util';
import { descriptorPath } from './descriptors.js';
import { slowSystemCall } from './libc.js';
import type { SystemPath } from './names.js';

/**
 * Brings files and directories to disk. A few are synced one by one. For many, one sync of their
 * whole file system is far quicker, although it also waits for what other programs have written.
 */
export class Flush {
  readonly #isMany: boolean;
  /** A descriptor for each file system that is to be synced whole, and `null` for the others. */
  readonly #byDevice = new Map<number, number | null>();

  constructor(count: number) {
    this.#isMany = count > FEW;
  }

  /** Takes over the descriptor. All writes to it must have been made. */
  async add(fd: number): Promise<void> {
    let isKept = false;
    try {
      const { dev } = fstatSync(fd);
      if (!this.#byDevice.has(dev)) {
        isKept = this.#isMany && isOnLocalDisk(descriptorPath(fd));
        this.#byDevice.set(dev, isKept ? fd : null);
      }
      if (this.#byDevice.get(dev) === null) await syncFile(fd);
    } finally {
      if (!isKept) closeSync(fd);
    }
  }

  /** Resolves once all that was added is on disk. */
  async finish(): Promise<void> {
    for (const fd of this.#byDevice.values()) {
      if (fd !== null && !(await syncfs(fd))) {
        throw Object.assign(new Error('EIO: syncfs'), { code: 'EIO' });
      }
    }
  }

  close(): void {
    for (const fd of this.#byDevice.values()) if (fd !== null) closeSync(fd);
    this.#byDevice.clear();
  }
}

export async function flushPaths(paths: readonly string[]): Promise<void> {
  const flush = new Flush(paths.length);
  try {
    for (const path of paths) await flush.add(openSync(path, 'r'));
    await flush.finish();
  } finally {
    flush.close();
  }
}

export const isOnLocalDisk = (path: SystemPath): boolean =>
  LOCAL_FILE_SYSTEMS.has(statfsSync(path).type);

const FEW = 128;

/** Where `syncfs` is known to reach the disk. Through FUSE, for one, it does not. */
const LOCAL_FILE_SYSTEMS = new Set(
  Object.values({
    ext4: 0xef53,
    xfs: 0x58465342,
    btrfs: 0x9123683e,
    f2fs: 0xf2f52010,
    overlay: 0x794c7630,
    tmpfs: 0x01021994,
  }),
);

const syncFile = promisify(fsync);
const syncfs = slowSystemCall('int syncfs(int fd)');
