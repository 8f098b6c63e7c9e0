import type { Command, Exit, Spawn } from '../../linux/guard/guarded-process.js';
import { copyOutput } from './copy-output.js';

/** Runs a command that is no task of its own, and gives the end of what it printed. */
export async function runToEnd(
  command: Command,
  spawn: Spawn,
): Promise<{ exit: Exit; output: string }> {
  const program = spawn({ ...command, hasNoInput: true, joinsOutput: true });
  let output = '';
  const copied = copyOutput(program.stdout, {
    mask: (text) => text,
    maxBytes: 0,
    append: async (text) => void (output += text),
  });
  const [exit] = await Promise.all([program.exited, copied]);
  return { exit, output };
}

/** It starts with a whole word, since a host path that is cut in two would not be masked. */
export const endOf = (output: string, characters: number): string =>
  output.length > characters ? output.slice(-characters).replace(/^\S*/, '…') : output;
