import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as taskJob from '../../actors/task-job.js';
import { isRunning, until } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { startBridgeFor } from './bridge-fixture.js';

test.for([
  ['an agent in its workdir', { isolated: false, isSetUp: false }],
  ['an agent in a private copy', { isolated: true, isSetUp: false }],
  ['a set-up command', { isolated: true, isSetUp: true }],
] as const)(
  'the guard of %s has a marker, and keeps the lease without the Bridge',
  async ([, { isolated, isSetUp }]) => {
    const root = scratch({ pid: '' });
    const pidFile = join(root, 'pid');
    const args = ['-c', 'echo $$ >"$0"; exec /bin/sleep 600', pidFile];
    const jobs = vi.spyOn(taskJob, 'createTaskJob');
    onTestFinished(() => jobs.mockRestore());
    const app = isSetUp ? { setUpCommand: ['/bin/sh', ...args] } : {};
    const { submit, nth, stop } = await startBridgeFor('in process', { extras: true, app }, root);
    await submit({ isolated });
    if (!isSetUp) (await nth(0)).host.spawn({ file: '/bin/sh', args, cwd: '/', env: {} });
    const pid = await until(() => Number(readFileSync(pidFile, 'utf8')));
    const { lease, row, workspace } = jobs.mock.calls[0]![1];
    const takeLease = () => workspace.acquireLease().release();

    const { marker } = lease!.forGuard({ ...row, created_at: '' }, '');
    expect(existsSync(marker.path), 'the guard has written its marker').toBe(true);
    // The marker alone would keep a writer out. A Bridge that is killed gives up its share too.
    rmSync(marker.path);
    lease!.release();
    expect(takeLease, 'the lease lasts as long as the process').toThrow(
      expect.objectContaining({ code: 'WORKDIR_BUSY' }),
    );

    await stop();
    expect(isRunning(pid), 'the process is gone').toBe(false);
    expect(takeLease, 'the lease ends with the process').not.toThrow();
  },
);
