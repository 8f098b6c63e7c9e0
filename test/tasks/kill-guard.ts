import { expect, onTestFinished } from 'vitest';
import type { RuntimeName } from '../../contract/runtimes.js';
import { step } from '../support/model-endpoint.js';
import { isRunning } from '../support/processes.js';
import { startTaskWithOrphan } from './ending-suite.js';

export const WRITE = { workdir: 'app', path: 'after.txt', content: '' };

/** Kills the guard of a task that has a daemon, which blocks the workdir if the sandbox is off. */
export async function killGuard(runtime: RuntimeName = 'codex') {
  const started = await startTaskWithOrphan(runtime, step.hang(), {
    env: { SERVERFS_SANDBOX: 'off' },
  });
  const { server, task_id, guard, orphan } = started;
  onTestFinished(() => {
    if (isRunning(orphan)) process.kill(orphan, 'SIGKILL');
  });
  process.kill(guard, 'SIGKILL');
  expect(await server.settle(task_id)).toMatchObject({
    status: 'interrupted',
    error_message: expect.stringContaining('serverfs recover'),
  });
  expect(await server.fail('create_text_file', WRITE)).toMatchObject({
    code: 'WORKDIR_RECOVERY_REQUIRED',
  });
  return { ...started, recover: ['recover', 'app', '--state-dir', server.stateDir] };
}
