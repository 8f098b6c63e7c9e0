import { fstatSync, fsync, statfsSync } from 'node:fs';
import { promisify } from 'node:util';
import { descriptorPath } from './descriptors.js';
import { slowSystemCall } from './libc.js';
import type { SystemPath } from './names.js';

/**
 * Brings files and directories to disk. A few are synced one by one. For many, one sync of their
 * whole file system is far quicker, although it also waits for what other programs have written.
 */
export async function flushAll(fds: readonly number[]): Promise<void> {
  const wholeDevices = new Set<number>();
  const single: number[] = [];
  for (const fd of fds) {
    const { dev } = fstatSync(fd);
    if (wholeDevices.has(dev)) continue;
    if (fds.length <= FEW || !isOnLocalDisk(descriptorPath(fd))) single.push(fd);
    else if (await syncfs(fd)) wholeDevices.add(dev);
    else throw Object.assign(new Error('EIO: syncfs'), { code: 'EIO' });
  }
  // All must have ended before the caller closes the descriptors.
  const results = await Promise.allSettled(single.map((fd) => syncFile(fd)));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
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
