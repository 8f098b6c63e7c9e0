import { accessSync, constants, lstatSync } from 'node:fs';
import { messageOf, ServerFsError } from '../../contract/errors.js';
import { acquireLease, lockPath, markerPath, type Slot } from '../../files/lease.js';
import { type Finding, fail, ok } from './finding.js';

/** Whether a writer could have the workdir. With no Bridge running, the lock may not exist yet. */
export function checkLock(lockDir: string, workdir: Slot, isRequired: boolean): Finding {
  const check = `lock ${workdir.alias}`;
  const path = lockPath(lockDir, workdir.slot);
  try {
    const stats = lstatSync(path, { throwIfNoEntry: isRequired });
    if (!stats) return ok(check, 'made at the first start');
    if (!stats.isFile()) throw new Error('it is not a regular file');
    accessSync(path, constants.R_OK);
    // Taking a free lock could turn a writer away. Beside a marker, writers are refused anyway.
    if (lstatSync(markerPath(lockDir, workdir.slot), { throwIfNoEntry: false })) {
      acquireLease(lockDir, workdir).release();
    }
    return ok(check, 'not blocked');
  } catch (error) {
    const code = error instanceof ServerFsError ? error.code : undefined;
    if (code === 'WORKDIR_BUSY') return ok(check, 'held by a running task');
    if (code === 'WORKDIR_RECOVERY_REQUIRED') {
      return fail(
        check,
        `${workdir.alias} is blocked: nothing proves that its last agent has stopped.`,
        `Run \`serverfs recover ${workdir.alias}\`.`,
      );
    }
    return fail(
      check,
      `${path} cannot be used: ${messageOf(error)}.`,
      'Give the server and the Bridge the same lock folder and user, and start the Bridge, which makes the file.',
    );
  }
}
