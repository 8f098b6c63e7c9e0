import { z } from 'zod';
import { describeOutput } from '../excerpts.js';

const fileChange = z.object({
  path: z.string(),
  kind: z.object({ type: z.string(), move_path: z.string().nullish() }),
  diff: z.string(),
});
export type FileChange = z.infer<typeof fileChange>;

/** A step of a turn. Each type has only some of these fields, and nothing else is passed on. */
export const item = z.object({
  id: z.string(),
  type: z.string(),
  status: z.string().nullish().catch(undefined),
  text: z.string().optional(),
  phase: z.string().nullish(),
  questions: z.array(z.unknown()).nullish(),
  command: z.string().optional(),
  cwd: z.string().optional(),
  exitCode: z.number().nullish(),
  aggregatedOutput: z.string().nullish(),
  error: z.object({ message: z.string() }).nullish().catch(undefined),
  changes: z.array(fileChange).optional(),
  server: z.string().optional(),
  tool: z.string().optional(),
});
export type Item = z.infer<typeof item>;

/** What events hold besides `type` and `status`. Other items are input, thought, or change no file. */
export const ITEM_DETAILS: Readonly<Record<string, (item: Item) => object>> = {
  agentMessage: ({ text, phase, questions }) => ({ text, phase, questions }),
  plan: ({ text }) => ({ text }),
  commandExecution: ({ command, cwd, exitCode, aggregatedOutput }) => ({
    command,
    cwd,
    exit_code: exitCode,
    ...describeOutput(aggregatedOutput),
  }),
  fileChange: ({ changes }) => ({ changes }),
  mcpToolCall: ({ server, tool, error }) => ({ server, tool, error: error?.message }),
  collabAgentToolCall: ({ tool }) => ({ tool }),
};

/** The payload of an `item.started` or `item.completed` event. */
export function describeItem(item: Item): Record<string, unknown> {
  const details = ITEM_DETAILS[item.type]?.(item);
  const fields = Object.entries({ type: item.type, status: item.status, ...details });
  return Object.fromEntries(fields.filter(([, value]) => value != null));
}
