import { ServerFsError } from '../../../contract/errors.js';
import { METHODS, type MethodInput, type MethodParams } from '../../../contract/methods.js';
import { asksForAdvice } from '../../../contract/policy.js';
import { type Profile, profile } from '../../../contract/runtimes.js';
import type { AgentWorkdir } from '../../../settings/settings.js';
import { defineTool, READS } from '../../tool.js';
import { type AgentTool } from './agent-tool.js';
import { checkTask, defaultProfile } from './check-task.js';
import { allowedRuntimes, runtimeArgument } from './runtime-argument.js';

export const listAgentRuntimes: AgentTool = ({ bridge, workdirs }) =>
  defineTool({
    name: 'list_agent_runtimes',
    title: 'List agents',
    description:
      'List the coding agents on this machine and whether each is ready. Start here to hand off a ' +
      'long task; list_workdirs shows where each may work.',
    hints: READS,
    input: METHODS['runtime.list'].params,
    output: METHODS['runtime.list'].result,
    async run(args, signal) {
      const result = await bridge.call('runtime.list', args, signal);
      const allowed = allowedRuntimes(workdirs);
      const runtimes = result.runtimes.filter(({ name }) => allowed.includes(name));
      return { result: { ...result, runtimes } };
    },
    audit: (_args, result) => ({ returned: result?.runtimes.length }),
  });

export const listAgentModels: AgentTool = ({ bridge, workdirs }) =>
  defineTool({
    name: 'list_agent_models',
    title: "List an agent's models",
    description:
      'List the models that an agent offers now. With `workdir` and `task_prompt`, it ' +
      'advises which suits that task. Pass an `id` to ' +
      'submit_agent_task. If the user named a model, use it, unless they ask to compare. ' +
      'Where the status is `unsupported`, a model that the user names still works.',
    hints: { ...READS, openWorld: true },
    input: METHODS['runtime.models'].params.extend({
      runtime: runtimeArgument(workdirs),
      profile: profile.optional().describe('Default: the most allowed.'),
    }),
    output: METHODS['runtime.models'].result,
    run: async (args, signal) => ({
      result: await bridge.call('runtime.models', modelsRequest(workdirs, args), signal),
    }),
    audit: ({ runtime, workdir, path, profile }, result) => ({
      runtime,
      ...(workdir != null && { workdir, path, profile }),
      status: result?.status,
      model_count: result?.models.length,
      advice_status: result?.model_advice?.status,
    }),
  });

/** A plain listing sends only the runtime. A request for advice sends all five arguments. */
function modelsRequest(
  workdirs: readonly AgentWorkdir[],
  asked: Omit<MethodParams<'runtime.models'>, 'profile'> & { profile?: Profile | undefined },
): MethodInput<'runtime.models'> {
  const { runtime } = asked;
  const allowed = allowedRuntimes(workdirs);
  if (!allowed.includes(runtime)) {
    throw new ServerFsError(
      'AGENT_RUNTIME_NOT_ALLOWED',
      `no workdir allows ${runtime}. Allowed: ${allowed.join(', ')}.`,
    );
  }
  const args = { ...asked, profile: asked.profile ?? 'workspace-write' };
  if (!asksForAdvice(args)) return { runtime };
  const profile = asked.profile ?? defaultProfile(workdirs, args.workdir);
  return checkTask(workdirs, { ...args, profile });
}
