import { z } from 'zod';
import type { Words } from './settings/command-line.js';

/** The `runtime` of a task that runs a named command. */
export const COMMAND_RUNTIME = 'command';

/** A line that the owner has named. */
export interface NamedCommand {
  readonly words: Words;
  /** The line ended in ` ...`, so a caller may add words to it. */
  readonly takesArgs: boolean;
}

export const commandArgs = z
  .array(
    z
      .string()
      .max(4096)
      .refine((word) => !word.includes('\0'), 'must not hold a NUL character'),
  )
  .max(100);

/** Whether a commit's hooks are those that decide on it, or those that follow it. */
export const hookStage = z.enum(['before', 'after']);
export type HookStage = z.infer<typeof hookStage>;
