import { z } from 'zod';
import type { SettingTable } from '../../contract/settings/setting.js';
import { list, text } from '../../contract/settings/values.js';
import { commandName } from './commands.js';

const onOrOff = z.stringbool({
  truthy: ['on', 'true', '1', 'yes'],
  falsy: ['off', 'false', '0', 'no'],
  error: 'must be on or off',
});

const variableName = text.regex(
  /^[A-Za-z_]\w*\*?$/,
  'must list names such as DATABASE_URL or PG*, with no values',
);

/** A slot's list is added to the global one. */
export const SANDBOX = {
  isOn: {
    name: 'SANDBOX',
    scope: 'inherited',
    schema: onOrOff,
    default: 'on',
    text: 'With `off`, agents and commands reach all that you can',
  },
  read: {
    name: 'SANDBOX_READ',
    scope: 'inherited',
    schema: list,
    text: 'More paths that they may read. A relative one is in the workdir',
  },
  write: {
    name: 'SANDBOX_WRITE',
    scope: 'inherited',
    schema: list,
    text: 'More paths that they may change, except in a review',
  },
  env: {
    name: 'SANDBOX_ENV',
    scope: 'inherited',
    schema: list.pipe(z.array(variableName)),
    text: 'More variables that they get',
  },
  exemptCommands: {
    name: 'SANDBOX_EXEMPT_COMMANDS',
    scope: 'inherited',
    schema: list.pipe(z.array(commandName)),
    text: 'Named commands that run outside it',
  },
} satisfies SettingTable;

export const BUBBLEWRAP = {
  bwrapBin: {
    name: 'BWRAP_BIN',
    schema: text,
    text: 'The program of [bubblewrap](sandbox.md#bubblewrap)',
  },
} satisfies SettingTable;
