// Agents that the owner adds with a launch line, and the check of a runtime's name.
import { z } from 'zod';
import { runtimeName } from '../contract/runtimes.js';
import { commandLine } from '../contract/settings/command-line.js';
import type { Setting } from '../contract/settings/setting.js';
import { defineOwnersAgent } from '../runtimes/acp/definition.js';
import type { RuntimeDefinition } from '../runtimes/definition.js';
import { RUNTIME_NAMES, RUNTIMES } from '../runtimes/registry.js';
import { readFamily } from './read-family.js';
import type { Sources } from './read-setting.js';
import { SettingsError } from './settings-error.js';

export const LAUNCH_LINES = {
  name: 'ACP_<NAME>_COMMAND',
  schema: commandLine,
  json: { key: 'acp_commands', schema: z.record(runtimeName, z.string().pipe(commandLine)) },
  text: 'Starts [another ACP agent](acp.md#any-other-agent), which becomes the runtime `name`',
} satisfies Setting;

/** `command` is the runtime of a named command's task, and older configs may list `fake`. */
const RESERVED_NAMES = ['command', 'fake'];

export function readOwnersAgents(sources: Sources): RuntimeDefinition[] {
  return [...readFamily(LAUNCH_LINES, sources)].map(([name, words]) => {
    const definition = defineOwnersAgent(name, words);
    if (![...RUNTIME_NAMES, ...RESERVED_NAMES].includes(name)) return definition;
    throw new SettingsError(
      `${definition.provider.binVariable}: ServerFS uses the name ${name} itself. Choose another.`,
    );
  });
}

/** `setting` is where the user wrote the names. */
export function assertKnownRuntimes(
  setting: string,
  names: readonly string[],
  sources: Sources,
): void {
  const known = [...RUNTIMES, ...readOwnersAgents(sources)].map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new SettingsError(
    `${setting} must be one of ${known.join(', ')}, not "${unknown}". To add an ACP agent of that name, set SERVERFS_ACP_${unknown.toUpperCase().replaceAll('-', '_')}_COMMAND.`,
  );
}
