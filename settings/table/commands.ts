import { z } from 'zod';
import type { NamedCommand } from '../../contract/commands.js';
import { commandLine } from '../../contract/settings/command-line.js';
import type { SettingTable } from '../../contract/settings/setting.js';
import { text, type Value } from '../../contract/settings/values.js';

export const commandName = text
  .toLowerCase()
  .regex(/^[a-z][\w-]{0,31}$/, 'must be a letter followed by at most 31 letters, digits, _ or -');

const namedCommand: Value<NamedCommand> = commandLine.transform((words) => {
  const [program, ...args] = words;
  // A word processor turns three dots into one character.
  const takesArgs = args.at(-1) === '...' || args.at(-1) === '…';
  return { words: takesArgs ? [program, ...args.slice(0, -1)] : words, takesArgs };
});

export const COMMANDS = {
  command: {
    name: 'COMMAND_<NAME>',
    scope: 'inherited',
    schema: namedCommand,
    json: { key: 'commands', schema: z.record(commandName, namedCommand) },
    text: 'A [command](commands.md), for writable workdirs',
  },
} satisfies SettingTable;

export const SET_UP = {
  setUpCommand: {
    name: 'AGENT_SETUP_COMMAND',
    scope: 'inherited',
    schema: commandLine,
    json: { key: 'setup_command', schema: z.string().pipe(commandLine) },
    text: 'Runs in each new [private copy](copies.md) before its agent',
  },
} satisfies SettingTable;
