import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readlinkSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemCodeOf } from '../../contract/errors.js';

const UNSHARE = ['--user', '--map-root-user', '--mount'];
const OUTER_NAMESPACE = 'SERVERFS_CHAOS_OUTER_NAMESPACE';
/** Snapshots need 256 MiB to spare. A tmpfs takes memory only for what it holds. */
const ROOMY = 512 * 2 ** 20;
const MIB = 2 ** 20;

/**
 * Runs this program again in a mount namespace of its own, where it returns `undefined`.
 * If the machine does not allow that, it returns the reason.
 */
export function enterMountNamespace() {
  const namespace = readlinkSync('/proc/self/ns/mnt');
  if ((process.env[OUTER_NAMESPACE] ?? namespace) !== namespace) return undefined;

  const probe = spawnSync('unshare', [...UNSHARE, 'mount', '-t', 'tmpfs', 'tmpfs', tmpdir()]);
  if (probe.status !== 0) return probe.error?.message ?? String(probe.stderr).trim();
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, [OUTER_NAMESPACE]: namespace };
  process.exit(
    spawnSync('unshare', [...UNSHARE, ...command], { env, stdio: 'inherit' }).status ?? 1,
  );
}

export type Disk = ReturnType<typeof mountDisk>;

export function mountDisk(path: string) {
  const ballast = join(path, 'ballast');
  const resize = (bytes: number) =>
    execFileSync('mount', ['-o', `remount,size=${bytes}`, 'tmpfs', path]);
  mkdirSync(path);
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${ROOMY}`, 'tmpfs', path]);
  return {
    /** Shrinks it first, so that filling it takes milliseconds. */
    fill() {
      const { blocks, bfree, bsize } = statfsSync(path);
      resize((blocks - bfree) * bsize + 8 * MIB);
      try {
        for (;;) appendFileSync(ballast, Buffer.alloc(MIB));
      } catch (error) {
        if (systemCodeOf(error) !== 'ENOSPC') throw error;
      }
    },
    free() {
      resize(ROOMY);
      rmSync(ballast);
    },
    unmount: () => void execFileSync('umount', ['--lazy', path]),
  };
}
