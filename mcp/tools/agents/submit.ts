import type { z } from 'zod';
import { METHODS, type MethodInput } from '../../../contract/methods.js';
import { findCommand, findWorkdir } from '../../../contract/policy.js';
import { defineTool } from '../../tool.js';
import { type AgentContext, type AgentTool, RUNS_AGENT } from './agent-tool.js';
import { brief, taskAfterWait, withShownTask } from './brief.js';
import { checkTask, defaultProfile } from './check-task.js';
import { runtimeArgument } from './runtime-argument.js';

const { params, result } = METHODS['task.submit'];

const EXTRAS = {
  effort: true,
  accept_edits: true,
  isolated: true,
  in_copy_of: true,
  queue: true,
  after_task_id: true,
  check: true,
  max_rounds: true,
  unattended: true,
} as const;

const fullInput = params.omit({ filters: true, needs_sandbox: true }).extend({
  path: params.shape.path
    .optional()
    .describe("The folder to work in. Default: the continued task's, or the root."),
  profile: params.shape.profile
    .optional()
    .describe("`review` never writes. Default: the continued task's, or the most allowed."),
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
      'Start a coding agent on work that takes commands or many steps. In `prompt`, give the goal ' +
      'and what may change. Set a fresh `idempotency_key`. The task runs on by itself: follow it ' +
      'with get_agent_task. To carry out what a review proposed, continue it with profile ' +
      '`workspace-write`. While it may write in a workdir, nothing else can.',
    hints: RUNS_AGENT,
    argumentScopes: { check: 'commands' },
    // Every argument of the extras is optional, so the smaller schema gives values of the same type.
    input: toolGroups.has('taskHistory') ? input : (input.omit(EXTRAS) as typeof input),
    needExtras: ['isolated', 'in_copy_of', 'queue', 'after_task_id', 'check', 'unattended'],
    output: result.extend({ task: taskAfterWait }),
    async run(args, signal) {
      const request = await toRequest(context, args, signal);
      return withShownTask(await bridge.call('task.submit', request, signal), args.brief);
    },
    audit: (args, receipt) => ({
      runtime: args.runtime,
      workdir: args.workdir,
      path: args.path,
      profile: args.profile,
      accept_edits: args.accept_edits,
      isolated: args.isolated,
      in_copy_of: args.in_copy_of,
      after_task_id: args.after_task_id,
      check: receipt && args.check,
      unattended: args.unattended,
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
  const workdir = findWorkdir(workdirs, args.workdir);
  const { filters, alias, sandbox } = workdir;
  if (args.check) findCommand(workdir, args.check, []);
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
    ...checkTask(
      workdirs,
      { ...args, path, profile },
      { mayBeMissing: earlier?.isolated || args.after_task_id !== undefined },
    ),
    filters,
    needs_sandbox: sandbox.isOn,
  };
}

/** Short words joined by punctuation. A pasted key has a long run of letters and digits. */
const PLAIN_MODEL_ID = /^(?!sk-)(?!.*[a-z\d]{20})[\w.:/@[\]-]{1,96}$/i;
