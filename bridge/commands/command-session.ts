import type { Environment } from '../../contract/environment.js';
import { ServerFsError } from '../../contract/errors.js';
import type { Words } from '../../contract/settings/command-line.js';
import type { Exit } from '../../linux/guard/guarded-process.js';
import { describeExit } from '../../runtimes/provider.js';
import type { Session, SessionHost } from '../../runtimes/runtime.js';
import { CHECK_PROGRAM, describeStartError } from '../../runtimes/start-error.js';
import type { Results } from '../tasks/results.js';
import { copyOutput } from './copy-output.js';

export interface CommandRun {
  readonly taskId: string;
  readonly name: string;
  readonly words: Words;
  readonly env: Environment;
  readonly mask: (text: string) => string;
  readonly maxOutputBytes: number;
  readonly results: Results;
  readonly onExit: (code: number) => void;
}

export interface CommandHost extends SessionHost {
  /** The end of a failed command's output, which may show what it missed in the sandbox. */
  complained(output: string): void;
}

const EXPLAINED_CHARACTERS = 16_384;

/** Runs one program in place of an agent. It has no input, and it never asks anything. */
export function startCommand(run: CommandRun, cwd: string, host: CommandHost): Session {
  const { taskId, name, env, mask, results } = run;
  const [file, ...args] = run.words;
  const program = host.spawn({ file, args, cwd, env, hasNoInput: true, joinsOutput: true });
  host.started({ sessionId: '' }); // There is no session that a later task could continue.
  host.event('command.started', { name });

  let lastOutput = '';
  const copied = copyOutput(program.stdout, {
    mask,
    maxBytes: run.maxOutputBytes,
    append(text, unsettled) {
      host.heartbeat();
      lastOutput = (lastOutput + text).slice(-EXPLAINED_CHARACTERS);
      return results.appendOutput(taskId, text, unsettled);
    },
  });
  let isClosed = false;

  async function finish(): Promise<string> {
    const [exit] = await Promise.all([program.exited, copied]);
    if (exit.code !== null && !isClosed) run.onExit(exit.code);
    host.event('command.completed', { name, exit_code: exit.code });
    if (exit.code === 0) return `${name} exited with status 0.`;
    host.complained(lastOutput);
    throw failureOf(name, exit);
  }

  return {
    result: finish(),
    steer: () =>
      Promise.reject(new ServerFsError('INVALID_REQUEST', 'a command takes no message.')),
    // Waiting keeps the last output of a command that is cancelled or out of time.
    async close() {
      isClosed = true;
      program.terminate();
      await copied;
    },
  };
}

const failureOf = (name: string, exit: Exit): ServerFsError =>
  new ServerFsError(
    'COMMAND_FAILED',
    exit.startError === undefined
      ? `${name} ${describeExit(exit)}.`
      : `${name} ${describeStartError(exit, CHECK_PROGRAM)}`,
  );
