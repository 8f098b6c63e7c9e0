import { z } from 'zod';

/** Copilot CLI's events that it also writes into the agent's message, each after this word. */
const PREFIXES = { 'session.info': 'Info', 'session.warning': 'Warning', 'session.error': 'Error' };

export const ANNOUNCED_EVENTS = Object.keys(PREFIXES) as (keyof typeof PREFIXES)[];

/** A notice from the agent's program, and the piece of message that will repeat it. */
export const announcedNotice = z
  .object({
    type: z.enum(ANNOUNCED_EVENTS),
    data: z.object({ message: z.string(), statusCode: z.number().optional().catch(undefined) }),
  })
  .transform(({ type, data: { message, statusCode } }) => ({
    isError: type === 'session.error',
    code: statusCode,
    message,
    echo: `${PREFIXES[type]}: ${message}`,
  }));
export type AnnouncedNotice = z.infer<typeof announcedNotice>;
