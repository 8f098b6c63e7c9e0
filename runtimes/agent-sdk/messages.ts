import { z } from 'zod';
import type { ServerFsError } from '../../contract/errors.js';
import { loggedOutError, type Provider, providerError } from '../provider.js';

const count = z.number().catch(0);
const usage = z
  .object({
    input_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    output_tokens: count,
  })
  .nullish();
export type Usage = NonNullable<z.infer<typeof usage>>;

const block = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('text'), text: z.string() }),
    z.object({
      type: z.literal('tool_use'),
      id: z.string(),
      name: z.string(),
      input: z.record(z.string(), z.unknown()),
    }),
  ])
  .nullable()
  .catch(null);

const assistant = z.object({
  type: z.literal('assistant'),
  parent_tool_use_id: z.string().nullish(),
  /** Set when the message is the CLI's report of a failure, and not the model's words. */
  error: z.string().nullish(),
  message: z.object({ id: z.string().optional(), content: z.array(block), usage }),
});
export type AssistantMessage = z.infer<typeof assistant>;

const result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).nullish(),
  terminal_reason: z.string().nullish(),
  user_message_uuids: z.array(z.string()).optional(),
  queued_turn_count: z.number().optional(),
  usage,
});
export type ResultMessage = z.infer<typeof result>;

const system = z.discriminatedUnion('subtype', [
  z.object({
    type: z.literal('system'),
    subtype: z.literal('init'),
    session_id: z.string(),
    tools: z.array(z.string()),
  }),
  z.object({
    type: z.literal('system'),
    subtype: z.literal('api_retry'),
    error: z.string(),
    error_status: z.number().nullish(),
  }),
]);

const streamedText = z.object({
  type: z.literal('stream_event'),
  parent_tool_use_id: z.null().optional(),
  event: z.object({ delta: z.object({ text: z.string() }) }),
});

const known = z.discriminatedUnion('type', [assistant, streamedText, result, system]);
const essential = z.union([
  z.object({ type: z.literal('result') }),
  z.object({ type: z.literal('system'), subtype: z.literal('init') }),
]);

/** `undefined` for a message that a task does not need. Throws if its start or end is unreadable. */
export function parseMessage(provider: Provider, raw: unknown): z.infer<typeof known> | undefined {
  const parsed = known.safeParse(raw);
  if (parsed.success || !essential.safeParse(raw).success) return parsed.data;
  const where = parsed.error.issues[0]?.path.join('.');
  throw providerError(provider, `a message has an unexpected shape at "${where}". Update both.`);
}

/** A refusal by the API comes with the subtype `success`, so `is_error` has to be read as well. */
export function failureOf(
  provider: Provider,
  message: ResultMessage,
  lastError?: string,
): ServerFsError | undefined {
  if (message.subtype === 'success' && !message.is_error) return undefined;
  const detail = message.result || message.errors?.join(' ') || message.subtype;
  const isLoggedOut =
    message.terminal_reason === 'auth_required' || lastError === 'authentication_failed';
  return (isLoggedOut ? loggedOutError : providerError)(provider, detail);
}
