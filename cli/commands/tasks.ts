import type { Command } from 'commander';
import { EXAMPLE_RUNTIME } from '../../runtimes/registry.js';
import { parseCount, withBridgeOptions, withUndoOptions } from '../options.js';
import type { TaskAction } from '../tasks/index.js';
import type { SubmitFlags } from '../tasks/submit.js';
import type { TaskFlags } from '../tasks/task-call.js';
import { addGroup } from './group.js';

export function addTasksCommand(program: Command): void {
  const [tasks, add] = addGroup<TaskAction | 'submit', TaskFlags & SubmitFlags>(program, {
    name: 'tasks',
    description: "submit, follow and answer the agents' tasks, and keep or drop their work",
    examples: EXAMPLES,
    async run(action, typed = '', flags) {
      if (action === 'submit') return (await import('../tasks/submit.js')).submitTask(typed, flags);
      return (await import('../tasks/index.js')).runTasks(action, typed, flags);
    },
  });
  withBridgeOptions(tasks).option('--json', 'print JSON, one value on each line');
  const addForOne = (action: TaskAction, description: string): Command =>
    add(action, description).argument('<id>', "a task's id, or its first characters");
  const addForRequest = (action: TaskAction, description: string): Command =>
    addForOne(action, description).option('--request <id>', 'only if this is the waiting request');

  addSubmitOptions(add('submit', 'give an agent a task, and print its id'));
  add('list', 'list tasks, newest first')
    .option('--workdir <alias>', 'only those in this workdir')
    .option('--status <status>', 'only those with this status, or `active` for all not ended')
    .option('--limit <count>', 'list at most this many', parseCount, 20);
  addForOne('show', 'show a task with its result, or what it is waiting for');
  addForOne('follow', "print a task's events until it ends; exit 1 unless it succeeded");
  addForRequest('approve', 'allow what a task is asking to do').option(
    '--session',
    "for the rest of the agent's session, where it offers that",
  );
  addForRequest('deny', 'refuse what a task is asking to do, and let it go on').option(
    '--reason <text>',
    'tell the agent why, or what to do instead',
  );
  addForOne('cancel', 'stop a task and its agent');
  addForOne('diff', 'show what a task has changed');
  addForOne('apply', "merge an isolated task's work into its workdir")
    .option('--dry-run', 'check and list, but change nothing')
    .option('--force', 'even though it was discarded')
    .option('--use-task <path...>', "settle the conflicts there with the task's version")
    .option('--use-workdir <path...>', "settle them with the workdir's");
  addForOne('discard', "remove an isolated task's private copy").option(
    '--force',
    'even if an agent may still run in it',
  );
  withUndoOptions(addForOne('undo', "take back a task's changes, or its apply"));
}

function addSubmitOptions(submit: Command): void {
  submit
    .argument('<prompt>', 'what to do, or - to read that from standard input')
    .requiredOption('--workdir <alias>', 'where')
    .requiredOption('--runtime <name>', 'which agent')
    .option(
      '--path <folder>',
      "in this folder of the workdir (default: the earlier task's, or the root)",
    )
    .option('--review', 'only read')
    .option('--model <id>', "on this model (default: the agent's own)")
    .option('--effort <level>', 'with this reasoning effort')
    .option('--isolated', 'in a private copy')
    .option('--accept-edits', 'approve file edits in advance')
    .option('--unattended', 'approve in advance all that stays in the sandbox')
    .option('--check <command>', 'succeed only if this named command passes')
    .option(
      '--max-rounds <count>',
      'give the agent this many tries at that (default: 3)',
      parseCount,
    )
    .option('--queue', 'wait in line if the workdir is busy')
    .option('--after <id>', 'start only once that task has succeeded')
    .option('--continue <id>', "in that task's session")
    .option('--in-copy-of <id>', "in that task's private copy")
    .option('--key <text>', 'a second run with this key gets the same task')
    .option('--label <text>', 'show this with the task')
    .option('--follow', 'print its events until it ends; exit 1 unless it succeeded');
}

const EXAMPLES = {
  submit: [
    `submit --workdir app --runtime ${EXAMPLE_RUNTIME} --queue --unattended --check test "Fix it."`,
  ],
  list: ['list --status active', 'list --workdir app --env-file .env --json'],
  show: ['show 3fa9'],
  follow: ['follow 3fa9'],
  approve: ['approve 3fa9', 'approve 3fa9 --session'],
  deny: ['deny 3fa9', 'deny 3fa9 --reason "use the test database"'],
  cancel: ['cancel agt_3fa9c2d1'],
  diff: ['diff 3fa9'],
  apply: ['apply 3fa9'],
  discard: ['discard 3fa9'],
  undo: ['undo 3fa9 --dry-run'],
};
