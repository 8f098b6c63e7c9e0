import { ServerFsError } from '../../contract/errors.js';
import type { Command, Spawn } from '../../linux/guard/guarded-process.js';
import { describeExit } from '../../runtimes/provider.js';
import { CHECK_PROGRAM, describeStartError } from '../../runtimes/start-error.js';
import { copyOutput } from './copy-output.js';

const QUOTED_CHARACTERS = 3000;

/** Runs the owner's set-up command. If that fails, the error has the end of its output. */
export async function runSetUp(command: Command, spawn: Spawn): Promise<void> {
  const program = spawn({ ...command, hasNoInput: true, joinsOutput: true });
  let said = '';
  const copied = copyOutput(program.stdout, {
    mask: (text) => text,
    maxBytes: 0,
    append: async (text) => void (said += text),
  });
  const [exit] = await Promise.all([program.exited, copied]);
  if (exit.code === 0) return;
  if (exit.startError) {
    throw new ServerFsError(
      'COPY_SETUP_FAILED',
      `The agent was not started, because the owner's set-up command ${describeStartError(exit, CHECK_PROGRAM)}`,
    );
  }
  // A host path that is cut in two would not be masked.
  const end =
    said.length > QUOTED_CHARACTERS ? said.slice(-QUOTED_CHARACTERS).replace(/^\S*/, '…') : said;
  throw new ServerFsError(
    'COPY_SETUP_FAILED',
    `The owner's set-up command ${describeExit(exit)}, so the agent was not started.${end && ` Its output:\n${end}`}`,
  );
}
