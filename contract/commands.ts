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

/** Which of a repository's hooks to run, with what git would tell them. */
export const hookCall = z.discriminatedUnion('stage', [
  /** `draft_id` names the index that the caller has left in the git folder. */
  z.strictObject({ stage: z.literal('commit'), draft_id: z.uuid() }),
  z.strictObject({ stage: z.literal('committed') }),
  /** `update` is the line that `pre-push` reads. */
  z.strictObject({ stage: z.literal('push'), remote: z.string(), update: z.string() }),
]);
export type HookCall = z.infer<typeof hookCall>;
