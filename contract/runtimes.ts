import { z } from 'zod';

/** The form of a runtime's name. Which names exist is up to the registry and the settings. */
export const runtimeName = z
  .string()
  .regex(/^[a-z][a-z\d_-]{0,31}$/, 'must be a name that list_agent_runtimes gives');
export type RuntimeName = z.infer<typeof runtimeName>;

export const profile = z.enum(['workspace-write', 'review']);
export type Profile = z.infer<typeof profile>;

/** The most that a task may do in a workdir. */
export const agentMode = z.enum(['disabled', 'review', 'workspace-write']);
export type AgentMode = z.infer<typeof agentMode>;

const modelDiscovery = z.enum(['runtime_catalog', 'current_account', 'unsupported']);
export type ModelDiscovery = z.infer<typeof modelDiscovery>;

/** What a runtime can do, as `list_agent_runtimes` reports it. */
const capabilities = z.object({
  persistent_session: z.boolean(),
  live_steer: z.boolean(),
  interactive_approval: z.boolean(),
  interactive_question: z.boolean(),
  in_flight_recovery: z.string(),
  model_override: z.boolean(),
});

/** Only an agent that the owner named can tell these, once it runs, so its entry leaves them out. */
type KnownLate = 'persistent_session' | 'interactive_question' | 'model_override';
type Declared = z.infer<typeof capabilities>;

export type Capabilities = Readonly<Omit<Declared, KnownLate> & Partial<Pick<Declared, KnownLate>>>;

/** Only `name` and `available` are certain: a probe that crashed knows nothing else. */
export const runtimeEntry = z.looseObject({
  name: z.string(),
  available: z.boolean(),
  detail: z.string().optional().describe('Why it is unavailable, and the remedy.'),
  version: z.string().nullish(),
  ...capabilities.partial().shape,
  model_discovery: modelDiscovery.optional(),
});
export type RuntimeEntry = z.infer<typeof runtimeEntry>;
