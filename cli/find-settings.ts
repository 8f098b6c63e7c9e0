import { existsSync, readlinkSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Command } from 'commander';
import quote from 'shell-quote/quote.js';
import type { Flags } from '../settings/flags.js';
import { resolvePath } from '../settings/paths.js';

export function inConfigHome(...names: string[]): string {
  const { XDG_CONFIG_HOME: xdg = '' } = process.env;
  return join(isAbsolute(xdg) ? xdg : resolvePath('~/.config', process.env), ...names);
}

export const defaultSettingsFile = (): string => inConfigHome('serverfs/settings.env');

/** A link that `init --env-file` leaves, to the file that it wrote instead of the default one. */
export const settingsLink = (): string => inConfigHome('serverfs/in-use');

/** The file that `init` last wrote, or would write. */
export const settingsFileOfInit = (): string =>
  existsSync(settingsLink()) ? readlinkSync(settingsLink()) : defaultSettingsFile();

/** A client may start a bare `serverfs`, which must not get the powers that were given to another. */
const NEVER_UNASKED = ['serve', 'init'];

const PLACES = { envFile: '--env-file', config: '--config', stateDir: '--state-dir' } as const;

let typedPlaces: string[] = [];

/** Runs before every command. One that is told nothing about its server gets the settings of `init`. */
export function findSettings(command: Command): void {
  const flags = command.optsWithGlobals<Flags>();
  typedPlaces = Object.entries(PLACES).flatMap(([key, flag]) => {
    const path = flags[key as keyof typeof PLACES];
    return path === undefined ? [] : [flag, resolvePath(path, process.env)];
  });
  const takesDirs = command.registeredArguments.some((argument) => argument.name() === 'dirs');
  const hasWorkdirs =
    (takesDirs && command.args.length > 0) ||
    Object.keys(process.env).some((name) => /^WORKDIR_\d+_ALIAS$/.test(name));
  if (typedPlaces.length > 0 || hasWorkdirs || NEVER_UNASKED.includes(command.name())) return;
  const file = settingsFileOfInit();
  if (existsSync(file)) command.setOptionValue('envFile', file);
}

/** A line to paste, from any folder, that reaches the same server as the running command. */
export const commandLine = (...words: string[]): string =>
  quote(['serverfs', ...words, ...typedPlaces]);
