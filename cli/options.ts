import type { Command } from 'commander';
import { RUNTIME_NAMES } from '../runtimes/registry.js';

/** The workdirs and what may be done in them. The action gets `(dirs, flags)`. */
export const withWorkdirOptions = (command: Command): Command =>
  command
    .argument('[dirs...]', 'up to 16 folders, each as [ALIAS=]DIR (default: from the environment)')
    .option('--write', 'allow changes')
    .option('--binary', 'allow binary downloads and uploads')
    .option('--hidden', 'show dotfiles')
    .option('--agents <names>', `run tasks on these agents: ${RUNTIME_NAMES.join(', ')}`)
    .option('--command <name=line>', 'let the chat run this line; repeat for more', collect)
    .option('--extras', 'add move, copy, a list of tasks, diff, undo and private copies');

/** For an option that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Where the settings and the state are. */
export const withStateOptions = (command: Command): Command =>
  withEnvFileOption(command).option(
    '--state-dir <dir>',
    'where tasks and keys are kept (default: ~/.local/state/serverfs)',
  );

export const withEnvFileOption = (command: Command): Command =>
  command.option('--env-file <file>', 'read variables from this file too');

/** Adds `--env-file`, `--state-dir` and `--config`, any of which can say where the Bridge is. */
export const withBridgeOptions = (command: Command): Command =>
  withStateOptions(command).option('--config <file>', "read the Bridge's settings from JSON");
