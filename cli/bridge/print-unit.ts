import { delimiter, dirname, isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Flags } from '../../settings/flags.js';
import { resolvePath } from '../../settings/paths.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { printLine } from '../print-line.js';
import { readStandalone } from './read-standalone.js';
import { systemdUnit } from './systemd-unit.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));

/** Prints the unit that runs `serverfs bridge` with these flags, from this installation. */
export function printUnit(flags: Flags): void {
  const { XDG_STATE_HOME, HOME } = process.env;
  const variables = { PATH: agentsPath(), ...(XDG_STATE_HOME && { XDG_STATE_HOME }) };
  // The settings are checked as the service will meet them, without this shell's variables.
  const unseen = Object.keys(process.env).filter((name) => /^(SERVERFS|WORKDIR_\d+)_/.test(name));
  if (unseen.length > 0) {
    printLine(`the service will not see ${unseen.join(', ')}. Put them in the --env-file.`);
  }
  const { workdirs } = readStandalone(flags, { HOME, ...variables }).bridge;

  // Without `--`, Node would take an `--env-file` that follows the script for its own.
  const command = [process.execPath, '--', MAIN, 'bridge', ...argumentsFor(flags, workdirs)];
  process.stdout.write(systemdUnit(command, variables));
}

/** This shell's PATH finds the agents. Some of them are scripts that must find Node in turn. */
function agentsPath(): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), dirname(process.execPath)];
  return [...new Set(folders.filter((folder) => isAbsolute(folder)))].join(delimiter);
}

function argumentsFor(flags: Flags, workdirs: readonly AgentWorkdir[]): string[] {
  const paths = { config: flags.config, 'env-file': flags.envFile, 'state-dir': flags.stateDir };
  return [
    ...(flags.dirs?.length ? workdirs.map(({ alias, root }) => `${alias}=${root}`) : []),
    ...(['write', 'hidden', 'extras'] as const).flatMap((name) => (flags[name] ? `--${name}` : [])),
    ...(flags.agents === undefined ? [] : ['--agents', flags.agents]),
    ...(flags.command ?? []).flatMap((command) => ['--command', command]),
    ...Object.entries(paths).flatMap(([name, path]) =>
      path === undefined ? [] : [`--${name}`, resolvePath(path, process.env)],
    ),
  ];
}
