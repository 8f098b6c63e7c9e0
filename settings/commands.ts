import type { NamedCommand } from '../contract/commands.js';
import type { Flags } from './flags.js';
import { parseValue } from './parse-value.js';
import { readFamily } from './read-family.js';
import type { Sources } from './read-setting.js';
import { SettingsError } from './settings-error.js';
import { COMMANDS, commandName } from './table/commands.js';

/** The commands of one workdir, by name. A command may write, so a read-only workdir has none. */
export function readCommands(
  flags: Flags,
  sources: Sources,
  isReadOnly: boolean,
): Map<string, NamedCommand> {
  const named = [...readFamily(COMMANDS.command, sources), ...(flags.command ?? []).map(parseFlag)];
  return new Map(isReadOnly ? [] : named);
}

function parseFlag(typed: string): [string, NamedCommand] {
  const [, name, line] = /^([^=]*)=(.*)$/s.exec(typed) ?? [];
  if (name === undefined || line === undefined) {
    throw new SettingsError('--command takes NAME=LINE, as in --command "test=npm test".');
  }
  const known = parseValue('the name in --command', name.trim(), commandName);
  return [known, parseValue(`--command ${known}`, line.trim(), COMMANDS.command.schema)];
}
