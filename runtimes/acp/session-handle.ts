import { z } from 'zod';

/**
 * What ServerFS stores in order to continue a session. The model is part of it, because not every
 * agent remembers which one a session was on.
 */
const sessionHandle = z.object({ id: z.string(), model: z.string().optional() });
type SessionHandle = z.infer<typeof sessionHandle>;

export const writeSessionHandle = (handle: SessionHandle): string => JSON.stringify(handle);

export const readSessionHandle = (text: string): SessionHandle =>
  sessionHandle.parse(JSON.parse(text));
