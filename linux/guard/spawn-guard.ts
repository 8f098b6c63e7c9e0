import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Socket } from 'node:net';
import { createDescriptorBox, type DescriptorBox } from '../descriptor-box.js';
import { createPipe } from '../pipe.js';
import { CONTROL_FD } from './orders.js';

/** A guard's process, and our end of each of its descriptors. */
export interface GuardProcess {
  readonly guard: ChildProcess;
  /** Gives the error, if it could not be started. */
  readonly gone: Promise<Error | undefined>;
  readonly stdin: Socket;
  readonly stdout: Socket;
  readonly stderr: Socket;
  readonly control: Socket;
  readonly leaseBox: DescriptorBox;
}

export const GUARD_SCRIPT = createRequire(import.meta.url).resolve('#guard');

/** Nothing here depends on the program that the guard will run. If it throws, nothing stays open. */
export function spawnGuard(): GuardProcess {
  const { readEnd, writeEnd } = createPipe();
  const stdout = new Socket({ fd: readEnd, writable: false });
  let leaseBox: DescriptorBox | undefined;
  try {
    leaseBox = createDescriptorBox();
    // In its own session, the guard gets none of the Bridge's signals. Its environment is empty, so
    // that a variable such as NODE_OPTIONS cannot affect it.
    const guard = spawn(process.execPath, [GUARD_SCRIPT], {
      cwd: '/',
      env: {},
      detached: true,
      stdio: ['pipe', writeEnd, 'pipe', 'pipe', leaseBox.holderFd],
    });
    const gone = new Promise<Error | undefined>((resolve) => {
      guard.on('error', resolve).once('exit', () => resolve(undefined));
    });
    if (!guard.stdin) throw new Error('out of file descriptors');
    const socketAt = (fd: number): Socket => guard.stdio[fd] as Socket;
    const [stdin, stderr, control] = [socketAt(0), socketAt(2), socketAt(CONTROL_FD)];
    return { guard, gone, stdin, stdout, stderr, control, leaseBox };
  } catch (error) {
    stdout.destroy();
    leaseBox?.close();
    throw error;
  } finally {
    closeSync(writeEnd);
    if (leaseBox) closeSync(leaseBox.holderFd);
  }
}
