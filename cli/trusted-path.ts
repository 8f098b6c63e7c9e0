import { trustedPath } from '../runtimes/trusted-path.js';
import type { AgentWorkdir } from '../settings/settings.js';

/** Agents and commands keep the whole PATH, which the settings have already copied. */
export function keepWorkdirsOffPath(workdirs: readonly AgentWorkdir[]): void {
  process.env.PATH = trustedPath(process.env.PATH, workdirs);
}
