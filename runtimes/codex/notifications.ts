import { z } from 'zod';
import { createReader, type MessageOf, type MessageTable } from '../message-table.js';
import { item } from './items.js';
import { turnError } from './turn-ending.js';

const ids = z.object({ threadId: z.string(), turnId: z.string() });
const turn = z.object({
  threadId: z.string(),
  turn: z.object({ id: z.string(), status: z.string(), error: turnError.nullish() }),
});
const warning = z.object({ threadId: z.string().nullish(), message: z.string() });
const notice = z.object({ summary: z.string(), details: z.string().nullish() });
const hookRun = z.object({
  eventName: z.string(),
  status: z.string(),
  entries: z.array(z.object({ kind: z.string(), text: z.string() })),
});
export type HookRun = z.infer<typeof hookRun>;
const tokens = z.object({
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
  outputTokens: z.number(),
});
export type Tokens = z.infer<typeof tokens>;

/** The others report progress, keep a window current, or follow requests that ServerFS never makes. */
export const NOTIFICATIONS = {
  'turn/started': turn,
  'turn/completed': turn,
  'item/started': ids.extend({ item }),
  'item/completed': ids.extend({ item }),
  'item/agentMessage/delta': ids.extend({ delta: z.string() }),
  'thread/tokenUsage/updated': ids.extend({
    tokenUsage: z.object({ total: tokens, last: tokens }),
  }),
  'hook/completed': z.object({ threadId: z.string(), run: hookRun }),
  'model/rerouted': z.object({ fromModel: z.string(), toModel: z.string() }),
  'mcpServer/startupStatus/updated': z.object({
    name: z.string(),
    status: z.string(),
    error: z.string().nullish(),
  }),
  error: ids.extend({ error: turnError, willRetry: z.boolean() }),
  warning,
  guardianWarning: warning,
  configWarning: notice,
  deprecationNotice: notice,
} satisfies MessageTable;

export type Notification<Kind = keyof typeof NOTIFICATIONS> = Extract<
  MessageOf<typeof NOTIFICATIONS>,
  { readonly kind: Kind }
>;

export const readNotification = createReader(NOTIFICATIONS, ['turn/started', 'turn/completed']);
