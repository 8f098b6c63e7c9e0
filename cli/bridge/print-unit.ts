import type { Flags } from '../../settings/flags.js';
import { resolvePath } from '../../settings/paths.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { hasOurPrefix } from '../../settings/variables.js';
import { printLine } from '../print-line.js';
import { bridgeUnit, serverfsCommand, serviceVariables } from '../systemd-unit.js';
import { readStandalone } from './read-standalone.js';

/** Prints the unit that runs `serverfs bridge` with these flags, from this installation. */
export function printUnit(flags: Flags): void {
  const { HOME } = process.env;
  const variables = serviceVariables();
  // The settings are checked as the service will meet them, without this shell's variables.
  const unseen = Object.keys(process.env).filter(hasOurPrefix);
  if (unseen.length > 0) {
    printLine(`the service will not see ${unseen.join(', ')}. Put them in the --env-file.`);
  }
  const { workdirs } = readStandalone(flags, { HOME, ...variables }).bridge;

  const command = serverfsCommand('bridge', ...argumentsFor(flags, workdirs));
  process.stdout.write(bridgeUnit(command, variables));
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
