import { z } from 'zod';
import type { AgentPolicy } from '../../../contract/policy.js';

type Workdirs = readonly Pick<AgentPolicy, 'agentRuntimes'>[];

/** The names of the runtimes that some workdir allows. */
export const allowedRuntimes = (workdirs: Workdirs): string[] => [
  ...new Set(workdirs.flatMap(({ agentRuntimes }) => agentRuntimes)),
];

/** The schema of a tool's `runtime`. It offers only what this server allows. */
export const runtimeArgument = (workdirs: Workdirs): z.ZodEnum<Record<string, string>> =>
  z.enum(allowedRuntimes(workdirs));
