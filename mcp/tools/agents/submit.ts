import { METHODS } from '../../../contract/methods.js';
import { defineTool } from '../../tool.js';
import { type AgentTool, callBridge, RUNS_AGENT } from './call-bridge.js';
import { checkTask } from './check-task.js';
import { runtimeArgument } from './runtime-argument.js';

const { params, result } = METHODS['task.submit'];

export const submitAgentTask: AgentTool = ({ bridge, workdirs }) =>
  defineTool({
    name: 'submit_agent_task',
    title: 'Submit a task to an agent',
    description:
      'Start a coding agent on a task in a workdir. Use it for work that takes commands or many ' +
      'steps. In `prompt`, give the goal, what may change, and how to check the result. Pass ' +
      '`model` exactly as the user named it or list_agent_models lists it; omit it for the ' +
      "agent's default. Set a fresh `idempotency_key`, so that a retry starts no second task, and " +
      '`wait_seconds` to get the task back under `task`. The task runs on by itself: follow it ' +
      'with get_agent_task. While it may write, file tools cannot change that workdir.',
    hints: RUNS_AGENT,
    input: params.extend({
      runtime: runtimeArgument(workdirs),
      path: params.shape.path.default(''),
      profile: params.shape.profile.default('workspace-write'),
    }),
    output: result,
    run: (args, signal) => callBridge(bridge, 'task.submit', checkTask(workdirs, args), signal),
    audit: (args, receipt) => ({
      runtime: args.runtime,
      workdir: args.workdir,
      path: args.path,
      profile: args.profile,
      // Any text is a legal model, so it is logged only if the Bridge accepted it and it looks like an id.
      model: receipt && args.model && PLAIN_MODEL_ID.test(args.model) ? args.model : undefined,
      continue_from_task_id: args.continue_from_task_id ?? undefined,
      correlation_id: args.correlation_id ?? undefined,
      task_id: receipt?.task_id,
      status: receipt?.status,
    }),
  });

/** Short words joined by punctuation. A pasted key has a long run of letters and digits. */
const PLAIN_MODEL_ID = /^(?!sk-)(?!.*[a-z\d]{20})[\w.:/@[\]-]{1,96}$/i;
