import type { Command } from 'commander';
import type { ChangesAction, ChangesFlags } from '../changes/index.js';
import { parseCount, withBridgeOptions, withUndoOptions } from '../options.js';

export function addChangesCommand(program: Command): void {
  const changes = program
    .command('changes')
    .description('list, show and undo what the chat and the tasks have changed')
    .configureHelp({ showGlobalOptions: true })
    .option('--json', 'print JSON')
    .addHelpText('after', examples(...Object.values(EXAMPLES).flat()));
  withBridgeOptions(changes);

  const add = (action: ChangesAction, description: string): Command =>
    changes
      .command(action, { isDefault: action === 'list' })
      .description(description)
      .addHelpText('after', examples(...EXAMPLES[action]))
      .action(async function (this: Command) {
        const { runChanges } = await import('../changes/index.js');
        await runChanges(action, this.args[0], this.optsWithGlobals<ChangesFlags>());
      });
  const addForOne = (action: ChangesAction, description: string): Command =>
    add(action, description).argument('<id>', "a change's id, or its first characters");

  add('list', 'list changes, newest first')
    .argument('[path]', 'only those to this file or folder')
    .option('--limit <count>', 'list at most this many', parseCount, 20);
  addForOne('show', 'show the diff of a change');
  withUndoOptions(addForOne('undo', 'take a change back'));
  addForOne('discard', 'let a change that is marked as kept expire like any other');
}

const EXAMPLES: Readonly<Record<ChangesAction, readonly string[]>> = {
  list: ['list', 'list ~/app/src/sum.js'],
  show: ['show 3fa9'],
  undo: ['undo 3fa9 --dry-run', 'undo 3fa9 --path src/sum.js'],
  discard: ['discard 3fa9'],
};

const examples = (...lines: string[]): string =>
  ['\nExamples:', ...lines.map((line) => `  serverfs changes ${line}`)].join('\n');
