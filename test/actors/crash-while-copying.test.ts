import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as making from '../../bridge/copies/make-copy.js';
import * as removing from '../../bridge/copies/remove-copy.js';
import { openCopies } from '../bridge/copies/fixture.js';

test('the copier of a crashed task is stopped before its copy is removed', async () => {
  const { submit, bridge, store, onDisk } = openCopies({ a: '' });
  const { makeCopy } = making;
  const { removeCopy } = removing;
  const order = [];
  onTestFinished(() => void vi.restoreAllMocks());
  const begun = new Promise((resolve) => {
    vi.spyOn(making, 'makeCopy').mockImplementation(async (services, request, signal) => {
      resolve(undefined);
      await once(signal, 'abort');
      // A copier writes on until it next looks at its signal.
      const lacking = await makeCopy(services, request, new AbortController().signal);
      order.push('copier ends');
      return lacking;
    });
  });
  const removed = new Promise((resolve) => {
    vi.spyOn(removing, 'removeCopy').mockImplementation(async (...args) => {
      order.push('removal begins');
      resolve(await removeCopy(...args));
    });
  });

  const { task_id } = await submit();
  await begun;
  vi.spyOn(store.tasks, 'finish').mockImplementationOnce(() => {
    throw new Error('the disk is full');
  });
  await bridge.call('task.cancel', { task_id }).catch(() => {});
  await removed;
  expect([order, onDisk()]).toEqual([['copier ends', 'removal begins'], []]);
});
