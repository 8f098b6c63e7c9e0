import { inspectLock, type LockName } from '../../leases/blocked.js';
import { type Finding, fail, ok } from './finding.js';

const HEALTHY = {
  'not created': 'made at the first start',
  'not blocked': 'not blocked',
  'held by a task': 'held by a running task',
};

/** Whether a writer could have the workdir. With no Bridge running, the lock may not exist yet. */
export function checkLock(lockDir: string, workdir: LockName, isRequired: boolean): Finding {
  const check = `lock ${workdir.alias}`;
  const lock = inspectLock(lockDir, workdir, isRequired);
  if (lock.state === 'unusable') {
    return fail(
      check,
      `${lock.path} cannot be used: ${lock.cause}.`,
      'Give the server and the Bridge the same user and the same lock folder, on a local disk, and start the Bridge, which makes the file.',
    );
  }
  if (lock.state === 'blocked') {
    return fail(
      check,
      `${workdir.alias} is blocked: nothing proves that its last agent has stopped.`,
      `Run \`serverfs recover ${workdir.alias}\`.`,
    );
  }
  return ok(check, HEALTHY[lock.state]);
}
