// Copilot CLI's own events, which tell what its ACP messages leave out.
import type { StopReason } from '@agentclientprotocol/sdk';
import { z } from 'zod';

/** It also writes each of these into the agent's message, after this word. */
const PREFIXES = { 'session.info': 'Info', 'session.warning': 'Warning', 'session.error': 'Error' };
const NOTICES = Object.keys(PREFIXES) as (keyof typeof PREFIXES)[];
const REPLY = 'assistant.usage';

export const ANNOUNCED_EVENTS = [...NOTICES, REPLY];

/** A notice from the agent's program, and the piece of message that will repeat it. */
export const announcedNotice = z
  .object({
    type: z.enum(NOTICES),
    data: z.object({ message: z.string(), statusCode: z.number().optional().catch(undefined) }),
  })
  .transform(({ type, data: { message, statusCode } }) => ({
    isError: type === 'session.error',
    code: statusCode,
    message,
    echo: `${PREFIXES[type]}: ${message}`,
  }));
export type AnnouncedNotice = z.infer<typeof announcedNotice>;

const EARLY_ENDS = new Map<string | undefined, StopReason>([
  ['length', 'max_tokens'],
  ['content_filter', 'refusal'],
]);

/** Why a reply of the model ended. A subagent's replies do not match. */
export const announcedReply = z
  .object({
    type: z.literal(REPLY),
    data: z.object({ finishReason: z.string().optional(), parentToolCallId: z.never().optional() }),
  })
  .transform(({ data }): StopReason => EARLY_ENDS.get(data.finishReason) ?? 'end_turn');
