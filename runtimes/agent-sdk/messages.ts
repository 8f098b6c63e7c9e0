import { z } from 'zod';
import { createReader, type MessageOf, type MessageTable } from '../message-table.js';
import type { Provider } from '../provider.js';

const count = z.number().catch(0);
const usage = z
  .object({
    input_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    output_tokens: count,
  })
  .transform((counts) => ({
    input_tokens:
      counts.input_tokens + counts.cache_creation_input_tokens + counts.cache_read_input_tokens,
    cached_input_tokens: counts.cache_read_input_tokens,
    output_tokens: counts.output_tokens,
  }))
  .nullish();

const textBlock = z.object({ type: z.literal('text'), text: z.string() });
const toolUse = z.object({
  type: z.literal('tool_use'),
  id: z.string(),
  name: z.string(),
  input: z.record(z.string(), z.unknown()),
});
const toolResult = z.object({
  type: z.literal('tool_result'),
  tool_use_id: z.string(),
  is_error: z.boolean().nullish(),
  content: z
    .union([
      z.string(),
      z
        .array(z.object({ text: z.string().default('') }))
        .transform((parts) => parts.map(({ text }) => text).join('\n')),
    ])
    .catch(''),
});
export type ToolResult = z.infer<typeof toolResult>;

const blocks = z
  .array(z.discriminatedUnion('type', [textBlock, toolUse, toolResult]).nullable().catch(null))
  .catch([]);
/** Set on the messages of a subagent. */
const parent_tool_use_id = z.string().nullish();
const text = z.string().nullish().catch(undefined);

/** The others report progress, keep a window current, or follow options that ServerFS never uses. */
const MESSAGES = {
  assistant: z.object({
    parent_tool_use_id,
    /** Set when the message is the CLI's report of a failure, and not the model's words. */
    error: text,
    message: z.object({ id: text, model: text, content: blocks, usage }),
  }),
  user: z.object({
    parent_tool_use_id,
    message: z.object({ content: blocks }),
    tool_use_result: z.unknown().optional(),
  }),
  stream_event: z.object({
    parent_tool_use_id: z.null().optional(),
    event: z.object({ delta: z.object({ text, stop_reason: text }) }),
  }),
  result: z.object({
    subtype: z.string(),
    is_error: z.boolean(),
    result: z.string().nullish(),
    errors: z.array(z.string()).nullish(),
    terminal_reason: z.string().nullish(),
    stop_reason: text,
    num_turns: z.number().optional(),
    user_message_uuids: z.array(z.string()).optional(),
    queued_turn_count: z.number().optional(),
    usage,
  }),
  'system/init': z.looseObject({
    session_id: z.string(),
    tools: z.array(z.string()),
    model: text,
    mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })).catch([]),
  }),
  'system/api_retry': z.object({ error: z.string(), error_status: z.number().nullish() }),
  'system/hook_response': z.object({
    hook_name: z.string(),
    outcome: z.string(),
    exit_code: z.number().nullish(),
    stdout: z.string(),
    stderr: z.string(),
  }),
  'system/informational': z.object({ content: z.string(), level: z.string() }),
  'system/model_refusal_fallback': z.object({
    original_model: z.string(),
    fallback_model: z.string(),
  }),
  'system/model_refusal_no_fallback': z.object({ content: z.string() }),
  'system/permission_denied': z.object({ tool_name: z.string(), message: z.string() }),
  'system/session_writes_lost': z.object({ error_code: z.string() }),
} satisfies MessageTable;

export type Message<Kind = keyof typeof MESSAGES> = Extract<
  MessageOf<typeof MESSAGES>,
  { readonly kind: Kind }
>;

const envelope = z.object({ type: z.string(), subtype: text }).catch({ type: '' });
const read = createReader(MESSAGES, ['result', 'system/init']);

/** `undefined` for a message that a task does not need. Throws if its start or end is unreadable. */
export function readMessage(provider: Provider, raw: unknown): Message | undefined {
  const { type, subtype } = envelope.parse(raw);
  return read(provider, type === 'system' ? `system/${subtype}` : type, raw);
}
