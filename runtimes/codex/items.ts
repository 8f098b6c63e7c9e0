import { z } from 'zod';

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
  delivery: z.string().nullish().catch(undefined),
  questions: z.array(z.unknown()).nullish(),
  command: z.string().optional(),
  cwd: z.string().optional(),
  exitCode: z.number().nullish(),
  changes: z.array(fileChange).optional(),
  server: z.string().optional(),
  tool: z.string().optional(),
});
export type Item = z.infer<typeof item>;

/** The payload of an `item.started` or `item.completed` event. */
export function describeItem(item: Item): Record<string, unknown> {
  const fields = Object.entries({ type: item.type, status: item.status, ...detailsOf(item) });
  return Object.fromEntries(fields.filter(([, value]) => value != null));
}

function detailsOf(item: Item): object {
  switch (item.type) {
    case 'agentMessage':
      return { text: item.text, phase: item.phase, questions: item.questions };
    case 'commandExecution':
      return { command: item.command, cwd: item.cwd, exit_code: item.exitCode };
    case 'fileChange':
      return { changes: item.changes };
    case 'mcpToolCall':
      return { server: item.server, tool: item.tool };
    default:
      return {};
  }
}
