import { COMMAND_RUNTIME } from '../../../contract/commands.js';
import { METHODS } from '../../../contract/methods.js';
import { findWorkdir } from '../../../contract/policy.js';
import type { TaskSummary } from '../../../contract/tasks.js';
import { defineTool, READS } from '../../tool.js';
import { type AgentTool, RUNS_AGENT } from './agent-tool.js';
import { auditTask } from './audit-task.js';
import { callOnWork } from './on-work.js';

export const listAgentTasks: AgentTool = ({ bridge, workdirs }) =>
  defineTool({
    name: 'list_agent_tasks',
    title: 'List tasks',
    description:
      'What happened: tasks, newest first, with outcome, check and diff size. Can wait for several.',
    hints: READS,
    input: METHODS['task.list'].params.omit({ id_prefix: true, search: true, within: true }),
    output: METHODS['task.list'].result,
    async run(args, signal) {
      if (args.workdir !== undefined) findWorkdir(workdirs, args.workdir);
      // The Bridge may keep tasks of folders that this server's client is not meant to know.
      const within = workdirs.map(({ alias }) => alias);
      const result = await bridge.call('task.list', { ...args, within }, signal);
      return { result: { ...result, tasks: withCommandsNested(result.tasks) } };
    },
    audit: ({ workdir }, result) => ({ workdir, returned: result?.tasks.length }),
  });

/** A command that ran in a private copy goes under that copy's task, if the page has it. */
function withCommandsNested(tasks: readonly TaskSummary[]): TaskSummary[] {
  const ids = new Set(tasks.map(({ task_id }) => task_id));
  const isNested = ({ runtime, in_copy_of = '' }: TaskSummary): boolean =>
    runtime === COMMAND_RUNTIME && ids.has(in_copy_of);
  return tasks
    .filter((task) => !isNested(task))
    .map((task) => {
      const commands = tasks
        .filter((each) => isNested(each) && each.in_copy_of === task.task_id)
        .map(({ task_id, title, status }) => ({ task_id, title, status }));
      return commands.length > 0 ? { ...task, commands } : task;
    });
}

export const getAgentTaskDiff: AgentTool = (context) =>
  defineTool({
    name: 'get_agent_task_diff',
    title: 'Show what a task changed',
    description:
      'List the files that a task has changed, even while it works, with a unified diff in pages.',
    hints: READS,
    input: METHODS['task.diff'].params.omit({ filters: true }),
    output: METHODS['task.diff'].result,
    run: (args, signal) => callOnWork(context, 'task.diff', args, signal),
    audit: (args, result) => ({
      ...auditTask(args),
      path: args.path,
      returned: result?.files.length,
    }),
  });

export const undoAgentTask: AgentTool = (context) =>
  defineTool({
    name: 'undo_agent_task',
    title: 'Undo a task',
    description:
      'Put back the files that a finished task changed. If any of them was changed since, nothing ' +
      'is restored. What its commands did elsewhere stays. ' +
      'If `complete` is false, tell the user what `not_covered` says.',
    hints: { ...RUNS_AGENT, openWorld: false },
    input: METHODS['task.undo'].params.omit({ filters: true }),
    output: METHODS['task.undo'].result,
    run: (args, signal) => callOnWork(context, 'task.undo', args, signal),
    audit: (args, result) => ({
      ...auditTask(args),
      dry_run: args.dry_run,
      force: args.force,
      redo: args.redo,
      returned: result?.files.length,
    }),
  });
