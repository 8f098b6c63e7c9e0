import { z } from 'zod';
import type { AgentPolicy } from '../../../contract/policy.js';
import { RUNTIME_NAMES } from '../../../runtimes/registry.js';

type Workdirs = readonly Pick<AgentPolicy, 'agentRuntimes'>[];

/** The names of the runtimes that some workdir allows. */
export const allowedRuntimes = (workdirs: Workdirs): string[] => [
  ...new Set(workdirs.flatMap(({ agentRuntimes }) => agentRuntimes)),
];

/** It offers only what this server allows. The others get the policy's own refusal. */
export function runtimeArgument(workdirs: Workdirs): z.ZodEnum<Record<string, string>> {
  const allowed = allowedRuntimes(workdirs);
  return z.enum([...new Set([...allowed, ...RUNTIME_NAMES])]).meta({ enum: allowed });
}
