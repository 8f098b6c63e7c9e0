import type { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { PassThrough, type Readable } from 'node:stream';
import type { Command, Exit, GuardedProcess } from './guarded-process.js';
import type { MarkerFile, Orders, Report } from './orders.js';
import { spawnGuard } from './spawn-guard.js';

/** The lease and recovery marker that a writing task's guard keeps until the process tree is gone. */
export interface LeaseToHold {
  readonly fds: readonly number[];
  readonly marker: MarkerFile;
}

export interface Guard extends GuardedProcess {
  /** Whether the tree is proven gone. Settles with `exited`. */
  readonly isTreeGone: Promise<boolean>;
}

/** A guard that has no program yet, and so no lease. Its owner either runs or dismisses it, once. */
export interface WaitingGuard {
  /** From the moment that this returns, the lease lasts as long as the guard does. */
  run(command: Command, lease?: LeaseToHold): Guard;
  dismiss(): void;
  /** Resolves when its process has ended, for whatever reason. */
  readonly gone: Promise<unknown>;
}

const KEPT_CHARACTERS = 4096;

/** Until it runs a program, the guard does not keep this process from ending. */
export function startGuard(): WaitingGuard {
  const { guard, gone, stdin, stdout, stderr, control, leaseBox } = spawnGuard();
  const sockets = [stdin, stdout, stderr, control];
  // A pipe to a dead process fails to write; `exited` is how the owner learns of that.
  for (const socket of sockets) socket.on('error', () => {});
  for (const handle of [guard, ...sockets]) handle.unref();

  // If the guard is killed, its pipe closes with no `end` event, and a reader would wait for ever.
  const output = stdout.pipe(new PassThrough());
  stdout.once('close', () => output.end());
  const [reportLine, stderrTail] = [readTail(control), readTail(stderr)];

  async function untilEnded(lease?: LeaseToHold): Promise<{ exit: Exit; isTreeGone: boolean }> {
    const [line, startError] = await Promise.all([reportLine, gone]);
    if (line.endsWith('\n')) {
      return {
        exit: { ...(JSON.parse(line) as Report), stderr: await stderrTail },
        isTreeGone: true,
      };
    }
    for (const socket of sockets) socket.destroy();
    killProcessGroup(guard);
    const exit: Exit = {
      code: guard.exitCode,
      signal: guard.signalCode,
      startError: startError?.message,
      stderr: await stderrTail,
    };
    // The marker is written before the program starts and removed once the tree is gone.
    const neverStarted = lease ? !existsSync(lease.marker.path) : startError !== undefined;
    return { exit, isTreeGone: neverStarted };
  }

  // It has nothing to tidy up, and this signal ends it even if it is stopped or still starting.
  function dismiss(): void {
    if (guard.pid !== undefined) guard.kill('SIGKILL');
    leaseBox.close();
    for (const socket of sockets) socket.destroy();
  }

  function run(command: Command, lease?: LeaseToHold): Guard {
    try {
      leaseBox.put(lease?.fds ?? []);
    } catch (error) {
      dismiss();
      throw error;
    }
    leaseBox.close();
    for (const handle of [guard, ...sockets]) handle.ref();
    control.write(`${JSON.stringify({ command, marker: lease?.marker } satisfies Orders)}\n`);
    const ending = untilEnded(lease);
    return {
      stdin,
      stdout: output,
      exited: ending.then(({ exit }) => exit),
      isTreeGone: ending.then(({ isTreeGone }) => isTreeGone),
      terminate: () => void control.end(),
    };
  }

  return { run, dismiss, gone };
}

/** Without its guard we can still reach the program's process group, but nothing that left it. */
function killProcessGroup(guard: ChildProcess): void {
  try {
    if (guard.pid !== undefined) process.kill(-guard.pid, 'SIGKILL');
  } catch {
    // The group is already empty.
  }
}

function readTail(stream: Readable): Promise<string> {
  let tail = '';
  stream.setEncoding('utf8').on('data', (text: string) => {
    tail = (tail + text).slice(-KEPT_CHARACTERS);
  });
  return new Promise((resolve) => stream.once('close', () => resolve(tail)));
}
