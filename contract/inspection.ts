import { z } from 'zod';

/** The states that an actor has been in, oldest first, as dotted paths such as `cleanup.killing`. */
export const statePath = z.array(z.string());

const actorReport = z.looseObject({
  /** A recovery has the id of the actor that it cleans up after. */
  id: z.string(),
  machine: z.string(),
  runtime: z.string().optional(),
  /** What it works on, such as the program that a probe runs. */
  subject: z.string().optional(),
  live: z.boolean(),
  path: statePath,
  started_at: z.string().optional(),
  /** The result with which its machine ended, such as `listed` or `failed`. */
  outcome: z.string().optional(),
  error: z.string().optional(),
});
export type ActorReport = z.infer<typeof actorReport>;

export const inspection = z.looseObject({
  /** Rises whenever any actor changes state. */
  version: z.number(),
  pid: z.number(),
  /** The supervisor's own states. */
  path: statePath,
  /** Every live actor, and the last few of each kind but tasks, which are stored. */
  children: z.array(actorReport),
  /** How the server that hosts the Bridge came to do so. `serverfs bridge` has no such actor. */
  takeover_path: statePath.optional(),
});
export type Inspection = z.infer<typeof inspection>;
