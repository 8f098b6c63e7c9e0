import { z } from 'zod';
import type { AgentPolicy } from '../../../contract/policy.js';
import { ALWAYS_LISTED } from '../../../runtimes/registry.js';

type Workdirs = readonly Pick<AgentPolicy, 'agentRuntimes'>[];

/** The names of the runtimes that some workdir allows. */
export const allowedRuntimes = (workdirs: Workdirs): string[] => [
  ...new Set(workdirs.flatMap(({ agentRuntimes }) => agentRuntimes)),
];

/** The schema of a tool's `runtime`. A runtime joins it only on a server that allows that one. */
export const runtimeArgument = (workdirs: Workdirs): z.ZodEnum<Record<string, string>> =>
  z.enum([...new Set([...ALWAYS_LISTED.map(({ name }) => name), ...allowedRuntimes(workdirs)])]);
