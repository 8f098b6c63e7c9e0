import { ServerFsError } from '../../contract/errors.js';
import type { Command, Spawn } from '../../linux/guard/guarded-process.js';
import { describeExit } from '../../runtimes/provider.js';
import { CHECK_PROGRAM, describeStartError } from '../../runtimes/start-error.js';
import { endOf, runToEnd } from './run-to-end.js';

const QUOTED_CHARACTERS = 3000;

/** Runs the owner's set-up command. If that fails, the error has the end of its output. */
export async function runSetUp(command: Command, spawn: Spawn): Promise<void> {
  const { exit, output } = await runToEnd(command, spawn);
  if (exit.code === 0) return;
  if (exit.startError) {
    throw new ServerFsError(
      'COPY_SETUP_FAILED',
      `The agent was not started, because the owner's set-up command ${describeStartError(exit, CHECK_PROGRAM)}`,
    );
  }
  const end = endOf(output, QUOTED_CHARACTERS);
  throw new ServerFsError(
    'COPY_SETUP_FAILED',
    `The owner's set-up command ${describeExit(exit)}, so the agent was not started.${end && ` Its output:\n${end}`}`,
  );
}
