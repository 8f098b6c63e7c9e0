// A copy that never became ready holds no work, and goes once nothing can write in it.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import * as packing from '../../copies/pack.js';
import * as preparing from '../../copies/prepare.js';
import { isRunning } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { openCopies } from './fixture.js';

const { makeCopy } = preparing;
const { removeCopy } = packing;

afterEach(() => void vi.restoreAllMocks());

/** Calls `look` when the removal begins, and resolves with what it gave once that has ended. */
const atRemoval = <T>(look: () => T) =>
  new Promise<T>((resolve) => {
    vi.spyOn(packing, 'removeCopy').mockImplementation(async (...args) => {
      const seen = look();
      await removeCopy(...args);
      resolve(seen);
    });
  });

test.for(['is cancelled', 'crashes'])(
  'the copier of a task that %s has ended before its copy is removed',
  async (fate) => {
    const { submit, bridge, store, onDisk } = openCopies({ a: '' });
    let isCopying = false;
    const begun = new Promise((resolve) => {
      vi.spyOn(preparing, 'makeCopy').mockImplementation(async (services, order, signal) => {
        resolve((isCopying = true));
        await once(signal, 'abort');
        // A copier writes on until it next looks at its signal.
        await makeCopy(services, order, new AbortController().signal);
        isCopying = false;
      });
    });
    const removed = atRemoval(() => isCopying);

    const { task_id } = await submit();
    await begun;
    if (fate === 'crashes') {
      vi.spyOn(store.tasks, 'finish').mockImplementationOnce(() => {
        throw new Error('the disk is full');
      });
    }
    await bridge.call('task.cancel', { task_id }).catch(() => {});
    expect([await removed, onDisk()]).toEqual([false, []]);
  },
);

test.for(['a cancel', 'a shutdown'])(
  'after %s, the set-up command is gone before its copy is',
  async (cause) => {
    const root = scratch();
    const pidFile = join(root, 'pid');
    const setUpCommand = [
      '/bin/sh',
      '-c',
      'echo $$ > "$0.new"; mv "$0.new" "$0"; exec sleep 600',
      pidFile,
    ];
    const { submit, bridge, onDisk } = openCopies({ a: '' }, { app: { setUpCommand } }, root);
    const removed = atRemoval(() => isRunning(Number(readFileSync(pidFile, 'utf8'))));
    const { task_id } = await submit();
    await vi.waitUntil(() => existsSync(pidFile), { timeout: 30_000 });

    if (cause === 'a cancel') await bridge.call('task.cancel', { task_id });
    else await bridge.stop().then(() => openCopies({}, {}, root));
    expect([await removed, onDisk()]).toEqual([false, []]);
  },
);
