import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { hashOf, Objects } from '../../../bridge/snapshots/objects.js';
import { writeFiles } from '../../support/scratch.js';
import { LINES, openCopies, refusal } from './fixture.js';

test('an apply that meets a full disk says to try again, and then works', async () => {
  const { app, work, apply, read } = openCopies({ a: LINES });
  const { id } = await work('echo eight >> a');
  const mine = LINES.replace('one', 'mine');
  writeFiles(app, { a: mine });

  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(Objects.prototype, 'putContent').mockImplementationOnce(function (this: Objects) {
    // As the system does it: the file is made, and then its first write fails.
    writeFileSync(join(this.dir, hashOf(mine)), '');
    return Promise.reject(Object.assign(new Error('no space'), { code: 'ENOSPC', errno: -28 }));
  });
  await expect(apply(id)).rejects.toMatchObject(refusal('SNAPSHOT_UNAVAILABLE', 'try again'));
  expect(read('a')).toBe(mine);

  await apply(id);
  expect(read('a')).toBe(`${mine}eight\n`);
});
