import { type Command, InvalidArgumentError } from 'commander';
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
    .option(
      '--extras',
      'add move, copy, lists of tasks and changes, diff, undo and private copies',
    );

/** The doctor takes these too, so that it can be given a server's own arguments. */
export const withServeOptions = (command: Command): Command =>
  withWorkdirOptions(command)
    .option(
      '--git',
      'add tools to read git repositories and, with --write, to commit and check out',
    )
    .option('--cards', 'add a tool that shows a task as a live card in the chat')
    .option('--http <[host:]port>', 'serve at /mcp instead of on stdio (default host: 127.0.0.1)')
    .option('--no-auth', 'with --http, ask for no bearer key')
    .option('--public-url <url>', 'with --http, offer OAuth and the console at this address');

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

export const withUndoOptions = (command: Command): Command =>
  command
    .option('--dry-run', 'check and list, but change nothing')
    .option('--path <path>', 'only this file or folder of the workdir; repeat for more', collect)
    .option('--include-ignored', 'also take back edits and new files that git ignores')
    .option('--force', 'go ahead where an earlier undo said that it needs this')
    .option('--redo', 'put back what an undo took away');

export function parseCount(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1 to 999999.');
}
