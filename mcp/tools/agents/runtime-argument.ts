import { z } from 'zod';
import { ALWAYS_LISTED } from '../../../runtimes/registry.js';
import type { AgentWorkdir } from '../../../settings/settings.js';

/** The names of the runtimes that some workdir allows. */
export const allowedRuntimes = (workdirs: readonly AgentWorkdir[]): string[] => [
  ...new Set(workdirs.flatMap(({ agentRuntimes }) => agentRuntimes)),
];

/** The schema of a tool's `runtime`. A runtime joins it only on a server that allows that one. */
export const runtimeArgument = (
  workdirs: readonly AgentWorkdir[],
): z.ZodEnum<Record<string, string>> =>
  z.enum([...new Set([...ALWAYS_LISTED.map(({ name }) => name), ...allowedRuntimes(workdirs)])]);
