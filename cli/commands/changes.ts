import type { Command } from 'commander';
import type { ChangesAction, ChangesFlags } from '../changes/index.js';
import { parseCount, withBridgeOptions, withUndoOptions } from '../options.js';
import { addGroup } from './group.js';

export function addChangesCommand(program: Command): void {
  const [changes, add] = addGroup<ChangesAction, ChangesFlags>(program, {
    name: 'changes',
    description: 'list, show and undo what the chat and the tasks have changed',
    examples: {
      list: ['list', 'list ~/app/src/sum.js'],
      show: ['show 3fa9'],
      undo: ['undo 3fa9 --dry-run', 'undo 3fa9 --path src/sum.js'],
      discard: ['discard 3fa9'],
    },
    defaultAction: 'list',
    run: async (...call) => (await import('../changes/index.js')).runChanges(...call),
  });
  withBridgeOptions(changes).option('--json', 'print JSON');
  const addForOne = (action: ChangesAction, description: string): Command =>
    add(action, description).argument('<id>', "a change's id, or its first characters");

  add('list', 'list changes, newest first')
    .argument('[path]', 'only those to this file or folder')
    .option('--limit <count>', 'list at most this many', parseCount, 20);
  addForOne('show', 'show the diff of a change');
  withUndoOptions(addForOne('undo', 'take a change back'));
  addForOne('discard', 'let a change that is marked as kept expire like any other');
}
