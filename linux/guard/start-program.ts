import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { canCloseAbstractSockets, closeAbstractSockets } from '../landlock.js';
import type { Command, InBubblewrap } from './guarded-process.js';

export interface Program {
  readonly child: ChildProcess;
  /**
   * The id of the first process of the program's session, or why the program could not start.
   * It never rejects, and has settled soon after `child` has exited.
   */
  readonly started: Promise<{ readonly leader: number } | { readonly startError: string }>;
}

/** The program gets a session of its own, so that its `kill 0` does not reach the guard. */
export function startProgram(command: Command): Program {
  const { file, args, cwd, hasNoInput, joinsOutput, bubblewrap } = command;
  const env = { ...command.env, PWD: cwd };
  const input = hasNoInput ? 'ignore' : 0;
  if (bubblewrap) return startInBubblewrap({ ...command, env }, bubblewrap, input);

  const stdio = [input, 1, joinsOutput ? 1 : 2] as const;
  const child = spawn(file, args, { cwd, env, detached: true, stdio: [...stdio] });
  const started = new Promise<Awaited<Program['started']>>((resolve) => {
    if (child.pid !== undefined) resolve({ leader: child.pid });
    child.on('error', (error: NodeJS.ErrnoException) =>
      resolve({ startError: error.code ?? error.message }),
    );
  });
  return { child, started };
}

/** Asked while the guard waits for its orders. */
const HAS_SCOPES = canCloseAbstractSockets();

const [INFO_FD, READY_FD, ARGUMENTS_FD, FILTER_FD] = [3, 4, 5, 6];

/** Runs once the mounts are in place, and tells the guard so. Bubblewrap itself gives no sign. */
const launcher = (joinsOutput: boolean | undefined, ignoresPipe: boolean): string =>
  `command -v -- "$1" >/dev/null || { printf ENOENT >&${READY_FD}; exit 127; }
printf ready >&${READY_FD}
exec ${ignoresPipe ? 'env --default-signal=PIPE --' : ''} "$@" ${READY_FD}>&- ${joinsOutput ? '2>&1' : ''}`;

function startInBubblewrap(
  { file, args, cwd, env, joinsOutput }: Command,
  { bin, ignoresPipe, argumentsFile, filterFile }: InBubblewrap,
  input: 0 | 'ignore',
): Program {
  if (filterFile && HAS_SCOPES) closeAbstractSockets();
  const files = [argumentsFile, ...(filterFile ? [filterFile] : [])].map((path) =>
    openSync(path, 'r'),
  );
  const words = [
    ['--args', ARGUMENTS_FD, '--info-fd', INFO_FD, '--chdir', cwd],
    filterFile ? ['--seccomp', FILTER_FD] : [],
    ['--', '/bin/sh', '-c', launcher(joinsOutput, ignoresPipe), 'sh', file, ...args],
  ].flatMap((part) => part.map(String));
  // A sealed program gets its session from bubblewrap, which stays in the guard's process group.
  const detached = !filterFile;
  const child = spawn(bin, words, {
    env,
    detached,
    stdio: [input, 1, 2, 'pipe', 'pipe', ...files],
  });
  files.forEach(closeSync);

  async function untilStarted(): Program['started'] {
    const [info, said] = await Promise.all([
      text(child.stdio[INFO_FD] as Readable),
      firstWords(child.stdio[READY_FD] as Readable),
    ]);
    if (said !== 'ready') return { startError: said || 'SANDBOX' };
    const leader = detached ? child.pid : (JSON.parse(info) as Record<string, number>)['child-pid'];
    return leader === undefined ? { startError: 'SANDBOX' } : { leader };
  }
  return { child, started: untilStarted().catch(() => ({ startError: 'SANDBOX' })) };
}

async function firstWords(stream: Readable): Promise<string> {
  for await (const chunk of stream) return String(chunk);
  return '';
}
