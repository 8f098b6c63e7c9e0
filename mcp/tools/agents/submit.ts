import type { z } from 'zod';
import { METHODS, type MethodInput } from '../../../contract/methods.js';
import { findWorkdir } from '../../../contract/policy.js';
import { defineTool } from '../../tool.js';
import { brief, shownTask, withShownTask } from './brief.js';
import { type AgentContext, type AgentTool, callBridge, RUNS_AGENT } from './call-bridge.js';
import { checkTask, defaultProfile } from './check-task.js';
import { runtimeArgument } from './runtime-argument.js';

const { params, result } = METHODS['task.submit'];

const EXTRAS = { effort: true, accept_edits: true, isolated: true, in_copy_of: true } as const;

const fullInput = params.omit({ filters: true, needs_sandbox: true }).extend({
  path: params.shape.path
    .optional()
    .describe("The folder to work in. Omit for the continued task's, or else the workdir's root."),
  profile: params.shape.profile
    .optional()
    .describe(
      "`review` can read but never write. Omit for the continued task's, or else the most that the workdir allows.",
    ),
  brief,
});
type Args = z.output<typeof fullInput>;

export const submitAgentTask: AgentTool = (context) => {
  const { bridge, workdirs, toolGroups } = context;
  const input = fullInput.extend({ runtime: runtimeArgument(workdirs) });
  return defineTool({
    name: 'submit_agent_task',
    title: 'Submit a task to an agent',
    description:
      'Start a coding agent on a task in a workdir. Use it for work that takes commands or many ' +
      'steps. In `prompt`, give the goal, what may change, and how to check the result. Pass ' +
      '`model` exactly as the user named it or list_agent_models lists it; omit it for the ' +
      "agent's default. Set a fresh `idempotency_key`, so that a retry starts no second task, and " +
      '`wait_seconds` to get the task back under `task`. The task runs on by itself: follow it ' +
      'with get_agent_task. To carry out what a review proposed, continue it with profile ' +
      '`workspace-write`. While it may write in a workdir, nothing else can.',
    hints: RUNS_AGENT,
    // Every argument of the extras is optional, so the smaller schema gives values of the same type.
    input: toolGroups.has('taskHistory') ? input : (input.omit(EXTRAS) as typeof input),
    needExtras: ['isolated', 'in_copy_of'],
    output: result.extend({ task: shownTask.optional() }),
    async run(args, signal) {
      const request = await toRequest(context, args, signal);
      const { result } = await callBridge(bridge, 'task.submit', request, signal);
      return withShownTask(result, args.brief);
    },
    audit: (args, receipt) => ({
      runtime: args.runtime,
      workdir: args.workdir,
      path: args.path,
      profile: args.profile,
      accept_edits: args.accept_edits,
      isolated: args.isolated,
      in_copy_of: args.in_copy_of,
      // Any text is a legal model, so it is logged only if the Bridge accepted it and it looks like an id.
      model: receipt && args.model && PLAIN_MODEL_ID.test(args.model) ? args.model : undefined,
      continue_from_task_id: args.continue_from_task_id ?? undefined,
      correlation_id: args.correlation_id ?? undefined,
      task_id: receipt?.task_id,
      status: receipt?.status,
    }),
  });
};

/** Fills in what the caller left out, and checks the task against this server's own policy. */
async function toRequest(
  { bridge, workdirs, toolGroups }: AgentContext,
  { brief: _, ...args }: Args,
  signal: AbortSignal,
): Promise<MethodInput<'task.submit'>> {
  const { filters, alias, sandbox } = findWorkdir(workdirs, args.workdir);
  const needsEarlier = args.path === undefined || !args.profile || toolGroups.has('copies');
  const task_id = needsEarlier ? (args.continue_from_task_id ?? args.in_copy_of) : null;
  const found = task_id ? await bridge.call('task.get', { task_id }, signal) : undefined;
  // The Bridge refuses to continue a task of another workdir, whose folder means nothing here.
  const earlier = found?.workdir_alias === alias ? found : undefined;
  const path = args.path ?? earlier?.relative_cwd ?? '';
  const profile =
    args.profile ??
    (args.continue_from_task_id && earlier?.profile === 'review'
      ? 'review'
      : defaultProfile(workdirs, alias));
  return {
    ...checkTask(workdirs, { ...args, path, profile }, { isInCopy: earlier?.isolated }),
    filters,
    needs_sandbox: sandbox.isOn,
  };
}

/** Short words joined by punctuation. A pasted key has a long run of letters and digits. */
const PLAIN_MODEL_ID = /^(?!sk-)(?!.*[a-z\d]{20})[\w.:/@[\]-]{1,96}$/i;
