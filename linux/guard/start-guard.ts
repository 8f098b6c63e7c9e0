import { existsSync } from 'node:fs';
import { PassThrough, type Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { isRunning } from '../processes.js';
import { type Command, type Exit, type GuardedProcess, isSealed } from './guarded-process.js';
import type { MarkerFile, Orders, Report, Started } from './orders.js';
import { removeIfEmpty } from './remove-if-empty.js';
import { spawnGuard } from './spawn-guard.js';

/** The lease and recovery marker that a writing task's guard keeps until the process tree is gone. A sealed program needs no marker. */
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

interface Ending {
  readonly exit: Exit;
  readonly isTreeGone: boolean;
}

const KEPT_CHARACTERS = 4096;
const [GONE_TRIES, RETRY_MS] = [1000, 5];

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
  const { leader, report } = readControl(control);
  const stderrTail = readTail(stderr);

  async function untilEnded(command: Command, marker: MarkerFile | undefined): Promise<Ending> {
    const [reported, startError] = await Promise.all([report, gone]);
    if (reported) return { exit: { ...reported, stderr: await stderrTail }, isTreeGone: true };

    for (const socket of sockets) socket.destroy();
    // Without its guard we can still reach these process groups, but nothing that left them.
    const pid = await leader;
    for (const group of [guard.pid, pid]) killProcessGroup(group);
    const exit: Exit = {
      code: guard.exitCode,
      signal: guard.signalCode,
      startError: startError?.message,
      stderr: await stderrTail,
    };
    if (isSealed(command)) {
      const isTreeGone = await untilGone(pid);
      if (isTreeGone) removeIfEmpty(command.removeIfEmpty);
      return { exit, isTreeGone };
    }
    // The marker is written before the program starts and removed once the tree is gone.
    return { exit, isTreeGone: marker ? !existsSync(marker.path) : startError !== undefined };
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
    const marker = isSealed(command) ? undefined : lease?.marker;
    control.write(`${JSON.stringify({ command, marker } satisfies Orders)}\n`);
    const ending = untilEnded(command, marker);
    return {
      stdin,
      stdout: output,
      leader,
      exited: ending.then(({ exit }) => exit),
      isTreeGone: ending.then(({ isTreeGone }) => isTreeGone),
      terminate: () => void control.end(),
    };
  }

  return { run, dismiss, gone };
}

function killProcessGroup(leader: number | undefined): void {
  try {
    if (leader !== undefined) process.kill(-leader, 'SIGKILL');
  } catch {
    // The group is already empty.
  }
}

/** The first process of a sandbox ends only after all the others, and cannot survive SIGKILL. */
async function untilGone(leader: number | undefined): Promise<boolean> {
  const isGone = (): boolean => leader === undefined || !isRunning(leader);
  for (let tries = 0; tries < GONE_TRIES && !isGone(); tries++) await setTimeout(RETRY_MS);
  return isGone();
}

/** Both settle when the socket closes, if not before. */
function readControl(control: Readable): {
  readonly leader: Promise<number | undefined>;
  readonly report: Promise<Report | undefined>;
} {
  let received = '';
  const messages = (): (Started | Report)[] =>
    received
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line) as Started | Report);
  const leader = new Promise<number | undefined>((resolve) => {
    control.setEncoding('utf8').on('data', (text: string) => {
      received += text;
      for (const message of messages()) if ('leader' in message) resolve(message.leader);
    });
    control.once('close', () => resolve(undefined));
  });
  const report = new Promise<Report | undefined>((resolve) => {
    control.once('close', () => resolve(messages().find((message) => 'code' in message)));
  });
  return { leader, report };
}

function readTail(stream: Readable): Promise<string> {
  let tail = '';
  stream.setEncoding('utf8').on('data', (text: string) => {
    tail = (tail + text).slice(-KEPT_CHARACTERS);
  });
  return new Promise((resolve) => stream.once('close', () => resolve(tail)));
}
