import { z } from 'zod';

/** The states that an actor has been in, oldest first, as dotted paths such as `cleanup.killing`. */
export const statePath = z.array(z.string());

const childReport = z.looseObject({
  id: z.string(),
  machine: z.enum(['task', 'discovery']),
  runtime: z.string(),
  live: z.boolean(),
  path: statePath,
});
export type ChildReport = z.infer<typeof childReport>;

export const inspection = z.looseObject({
  /** Rises whenever any actor changes state. */
  version: z.number(),
  pid: z.number(),
  /** The supervisor's own states. */
  path: statePath,
  /** Every live child, and the last few discoveries, which are stored nowhere else. */
  children: z.array(childReport),
});
export type Inspection = z.infer<typeof inspection>;
