import { z } from 'zod';
import type { SessionTask } from '../runtime.js';

/** What ServerFS stores in order to continue a session. */
const sessionHandle = z.object({
  id: z.string(),
  /** A continuation keeps the model, which some agents forget. */
  model: z.string().optional(),
  /** A continuation does not keep the effort, which some agents remember. */
  effort: z.object({ chosen: z.string(), before: z.string() }).optional(),
});
export type SessionHandle = z.infer<typeof sessionHandle>;

/** A task, with the session that it continues and that session's model unless it chose one. */
export interface AcpTask extends SessionTask {
  readonly earlier: SessionHandle | undefined;
}

export function withEarlierSession(task: SessionTask): AcpTask {
  const stored = task.resumeSessionId;
  const earlier = stored === undefined ? undefined : sessionHandle.parse(JSON.parse(stored));
  return { ...task, earlier, model: task.model ?? earlier?.model };
}
