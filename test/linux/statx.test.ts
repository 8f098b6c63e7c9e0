import { closeSync, lstatSync, openSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { statusAt } from '../../linux/statx.js';
import { scratch } from '../support/scratch.js';

test('statusAt agrees with lstat, past 4 GiB and on a link too', () => {
  const root = scratch({ filé: '' });
  truncateSync(join(root, 'filé'), 2 ** 32 + 5);
  utimesSync(join(root, 'filé'), 1, 2.5);
  symlinkSync('filé', join(root, 'link'));
  const fd = openSync(root, 'r');
  onTestFinished(() => closeSync(fd));

  for (const name of ['filé', 'link']) {
    const { mode, uid, gid, ino, size, birthtimeMs, ctimeMs, mtimeMs } = lstatSync(
      join(root, name),
    );
    const { bornAt, ...status } = statusAt(fd, name);
    expect(status).toEqual({
      mode,
      uid,
      gid,
      size,
      inode: ino,
      changedAt: ctimeMs,
      modifiedAt: mtimeMs,
    });
    expect(bornAt ?? 0).toBe(birthtimeMs);
  }
  expect(() => statusAt(fd, 'absent')).toThrow(expect.objectContaining({ code: 'ENOENT' }));
});
