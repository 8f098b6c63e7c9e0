import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Socket } from 'node:net';
import { PassThrough, type Readable } from 'node:stream';
import { createPipe } from '../pipe.js';
import type { Command, Exit, GuardedProcess } from './guarded-process.js';
import { CONTROL_FD, type MarkerFile, type Orders, type Report } from './orders.js';

/** The lease and recovery marker that a writing task's guard keeps until the process tree is gone. */
export interface LeaseToHold {
  readonly fds: readonly number[];
  readonly marker: MarkerFile;
}

export interface Guard extends GuardedProcess {
  /** Whether the tree is proven gone. Settles with `exited`. */
  readonly isTreeGone: Promise<boolean>;
}

const GUARD_SCRIPT = createRequire(import.meta.url).resolve('#guard');
const KEPT_CHARACTERS = 4096;

export function startGuard(command: Command, lease?: LeaseToHold): Guard {
  const pipe = command.joinsOutput ? createPipe() : undefined;
  // In its own session, the guard gets none of the Bridge's signals. Its environment is empty, so
  // that a variable such as NODE_OPTIONS cannot affect it.
  const guard = spawn(process.execPath, [GUARD_SCRIPT], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', pipe?.writeEnd ?? 'pipe', 'pipe', 'pipe', ...(lease?.fds ?? [])],
  });
  const gone = new Promise<Error | undefined>((resolve) => {
    guard.once('error', resolve).once('exit', () => resolve(undefined));
  });
  if (pipe) closeSync(pipe.writeEnd);
  const { stdin, stderr } = guard;
  const stdout = pipe ? new Socket({ fd: pipe.readEnd, writable: false }) : guard.stdout;
  if (!stdin || !stdout || !stderr) throw new Error('out of file descriptors');
  const control = guard.stdio[CONTROL_FD] as Socket;
  // A pipe to a dead process fails to write; `exited` is how the owner learns of that.
  for (const stream of [stdin, stdout, stderr, control]) stream.on('error', () => {});
  control.write(`${JSON.stringify({ command, marker: lease?.marker } satisfies Orders)}\n`);

  // If the guard is killed, its pipe closes with no `end` event, and a reader would wait for ever.
  const output = stdout.pipe(new PassThrough());
  stdout.once('close', () => output.end());

  const stderrTail = readTail(stderr);
  const ending = Promise.all([readTail(control), gone]).then(async ([line, startError]) => {
    if (line.endsWith('\n')) {
      return {
        exit: { ...(JSON.parse(line) as Report), stderr: await stderrTail },
        isTreeGone: true,
      };
    }
    stdout.destroy();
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
  });

  return {
    stdin,
    stdout: output,
    exited: ending.then(({ exit }) => exit),
    isTreeGone: ending.then(({ isTreeGone }) => isTreeGone),
    terminate: () => void control.end(),
  };
}

/** Without its guard we can still reach the program's process group, but nothing that left it. */
function killProcessGroup(guard: ChildProcess): void {
  for (const stream of guard.stdio) stream?.destroy();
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
