import { z } from 'zod';

export const RUNTIME_NAMES = ['codex', 'claude', 'qoder'] as const;
export const runtimeName = z.enum(RUNTIME_NAMES);
export type RuntimeName = z.infer<typeof runtimeName>;

export const profile = z.enum(['workspace-write', 'review']);
export type Profile = z.infer<typeof profile>;

/** The most that a task may do in a workdir. */
export const agentMode = z.enum(['disabled', 'review', 'workspace-write']);
export type AgentMode = z.infer<typeof agentMode>;

const modelDiscovery = z.enum(['runtime_catalog', 'current_account', 'unsupported']);
export type ModelDiscovery = z.infer<typeof modelDiscovery>;

/** Only `name` and `available` are certain: a probe that crashed knows nothing else. */
export const runtimeEntry = z.looseObject({
  name: z.string(),
  available: z.boolean(),
  detail: z.string().optional().describe('Why it is unavailable, and the remedy.'),
  version: z.string().nullish(),
  persistent_session: z.boolean().optional(),
  live_steer: z.boolean().optional(),
  interactive_approval: z.boolean().optional(),
  interactive_question: z.boolean().optional(),
  in_flight_recovery: z.string().optional(),
  model_override: z.boolean().optional(),
  model_discovery: modelDiscovery.optional(),
});
export type RuntimeEntry = z.infer<typeof runtimeEntry>;
