// No NFS server runs here, so `flock` is given the rule that flock(2) states for NFS.
import { constants, readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { checkLock } from '../../cli/doctor/check-lock.js';
import { acquireLease } from '../../leases/lease.js';
import { prepareLocks } from '../../leases/prepare-locks.js';
import { scratch } from '../support/scratch.js';

const mount = vi.hoisted(() => ({ isReadOnly: false }));
const fail = (code: string) => Object.assign(new Error(code), { code });

vi.mock('../../linux/flock.js', () => ({
  tryLock(fd: number, mode = 'exclusive') {
    const [, flags] = /flags:\s*(\d+)/.exec(readFileSync(`/proc/self/fdinfo/${fd}`, 'utf8'))!;
    const isWritable = Number.parseInt(flags!, 8) & constants.O_RDWR;
    if (mode === 'exclusive' && !isWritable) throw fail('EBADF');
    return true;
  },
}));

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  const refusingWrites = (call, writes: number) => (path, flags, mode) => {
    if (mount.isReadOnly && flags & writes) throw fail('EROFS');
    return call(path, flags, mode);
  };
  return {
    ...fs,
    statfsSync: () => ({ type: 0x6969 }),
    openSync: refusingWrites(fs.openSync, fs.constants.O_RDWR),
    accessSync: refusingWrites(fs.accessSync, fs.constants.W_OK),
  };
});

function setUp(isReadOnly: boolean) {
  const lockDir = scratch();
  prepareLocks(lockDir, undefined);
  mount.isReadOnly = isReadOnly;
  return { lockDir, workdir: { slot: 1, alias: 'app', root: scratch() } };
}

test('a lock folder on NFS works', () => {
  const { lockDir, workdir } = setUp(false);
  acquireLease(lockDir, workdir).release();
  expect(checkLock(lockDir, workdir, true).status).toBe('ok');
});

test('where it is read-only, the refusal and the doctor name the cause', () => {
  const { lockDir, workdir } = setUp(true);
  expect(() => acquireLease(lockDir, workdir)).toThrow('on NFS');
  expect(checkLock(lockDir, workdir, true)).toMatchObject({
    status: 'fail',
    detail: expect.stringContaining('on NFS'),
  });
});
