import { z } from 'zod';
import { SAFE_WAIT_SECONDS } from '../../../contract/limits.js';
import { METHODS } from '../../../contract/methods.js';
import { findCommand, findWorkdir } from '../../../contract/policy.js';
import { type TaskView, taskView } from '../../../contract/tasks.js';
import { checkPath } from '../../../files/check-path.js';
import { resolveDirectory } from '../../../files/resolve-directory.js';
import { defineTool } from '../../tool.js';
import { type AgentTool, RUNS_AGENT } from './agent-tool.js';
import { showTask } from './brief.js';

const { params } = METHODS['command.run'];

const input = params.omit({ filters: true, needs_sandbox: true }).extend({
  wait_seconds: params.shape.wait_seconds.unwrap().default(SAFE_WAIT_SECONDS),
  brief: z.boolean().default(true).describe('Only the last lines, if it succeeds.'),
});

/** Of the task's view, a command's caller needs only these. */
const reply = z.object({
  ...taskView.pick({ task_id: true, status: true }).shape,
  ...taskView.pick({ exit_code: true, output: true }).required().shape,
  ...taskView
    .pick({
      output_truncated: true,
      error_code: true,
      error_message: true,
      warnings: true,
      next_step: true,
    })
    .partial().shape,
});

export const runCommand: AgentTool = ({ bridge, workdirs, toolGroups }) =>
  defineTool({
    name: 'run_command',
    title: 'Run a named command',
    description:
      'Run a command that list_workdirs names, such as the tests, and wait for it. It is a ' +
      'task: nothing else can change the workdir meanwhile.',
    hints: RUNS_AGENT,
    scopes: ['commands'],
    // `task_id` is optional, so the smaller schema gives values of the same type.
    input: toolGroups.has('copies') ? input : (input.omit({ task_id: true }) as typeof input),
    needExtras: ['task_id'],
    output: reply,
    async run({ brief, ...args }, signal) {
      const workdir = findWorkdir(workdirs, args.workdir);
      findCommand(workdir, args.name, args.args);
      // A private copy may have folders that the workdir lacks.
      const resolve = args.task_id === undefined ? resolveDirectory : checkPath;
      const path = args.path && resolve(workdir, args.path);
      const policy = { filters: workdir.filters, needs_sandbox: workdir.sandbox.isOn };
      const request = { ...args, path, ...policy };
      const task = await bridge.call('command.run', request, signal);
      const shown = showTask(brief && task.exit_code === 0 ? withLastLines(task) : task, true);
      return { result: reply.parse({ exit_code: null, output: '', ...shown }) };
    },
    audit: ({ workdir, name, path, args }, result) => ({
      workdir,
      command: result && name,
      path,
      arg_count: args.length,
      task_id: result?.task_id,
      status: result?.status,
      exit_code: result?.exit_code,
    }),
  });

const PASSING_CHARACTERS = 480;

/** A test run that passed has its summary at the end, and nothing else to say. */
function withLastLines(task: TaskView): TaskView {
  const { output = '' } = task;
  if (output.length <= PASSING_CHARACTERS) return task;
  const end = output.slice(-PASSING_CHARACTERS).replace(/^.*\n(?=[^]*\S)|^[\uDC00-\uDFFF]/, '');
  const next_step = 'read_agent_task_result gives all of the output.';
  return { ...task, output: end, output_truncated: true, next_step };
}
