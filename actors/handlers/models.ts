import type { AdvisedTask } from '../../bridge/advisor/advisor.js';
import { findFolder, withoutHostPaths } from '../../bridge/tasks/resolve-task.js';
import { toSubmission } from '../../bridge/tasks/submission.js';
import { messageOf } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Catalog } from '../../contract/models.js';
import { asksForAdvice } from '../../contract/policy.js';
import { workspaceOf } from '../../leases/workspace.js';
import type { DiscoveryResult } from '../../machines/discovery-machine.js';
import { describeLogin } from '../../runtimes/provider.js';
import type { Discovery, ModelList, Runtime } from '../../runtimes/runtime.js';
import { checkSubmission } from '../accepted-task.js';
import { createDiscoveryJob, scopeToAsk } from '../discovery-job.js';
import { askVersionUnder } from '../probe-job.js';
import { type Handler, type Root } from '../root.js';
import { findRuntime } from './runtimes.js';

/** Fixed texts, since a provider's own words may hold anything. */
const DETAILS = {
  listed: 'The account has no models. Check its login.',
  busy: 'Too many listings are running. Try again in a moment.',
  timedOut: 'The runtime did not list its models in time.',
  cancelled: 'The listing was cancelled.',
  failed: "The runtime could not list its models. The Bridge's log has the cause.",
  empty: 'The runtime lists no models. It may still take an id that the user knows.',
};

export const listModels: Handler<'runtime.models'> = async (root, params, signal) => {
  const advised = taskToAdviseOn(root, params);
  const runtime = findRuntime(root, params.runtime);
  const catalog = await readCatalog(root, runtime, signal);
  if (!advised) return catalog;
  return { ...catalog, model_advice: await root.advisor.adviseModel(advised, catalog, signal) };
};

/** Advice is given only on a task that could be submitted. */
function taskToAdviseOn(
  root: Root,
  params: MethodParams<'runtime.models'>,
): AdvisedTask | undefined {
  if (!asksForAdvice(params)) return undefined;
  const task = toSubmission({ ...params, prompt: params.task_prompt, wait_seconds: 0 });
  const { workdir } = checkSubmission(root, task);
  findFolder(workspaceOf(root.settings, workdir), task.path);
  return withoutHostPaths(task, workdir);
}

async function readCatalog(root: Root, runtime: Runtime, signal?: AbortSignal): Promise<Catalog> {
  const { name, discovery } = runtime;
  const empty = { runtime: name, scope: 'none' as const, models: [] };
  if (discovery.scope === 'unsupported')
    return { ...empty, status: 'unsupported', source: discovery.source };

  const result = await discover(root, name, discovery, signal);
  const found = result.status === 'listed' ? result.found : undefined;
  // An account with no model at all is more likely logged out than empty.
  if (found && (found.models.length > 0 || discovery.scope !== 'current_account')) {
    const { scope, source } = discovery;
    const { models, truncated } = found;
    return {
      runtime: name,
      status: 'ok',
      scope,
      source,
      models: [...models],
      ...(truncated && { truncated }),
      ...(models.length === 0 && { detail: DETAILS.empty }),
    };
  }

  const unavailable = { ...empty, status: 'unavailable' as const, source: name };
  if (result.status !== 'failed') return { ...unavailable, detail: DETAILS[result.status] };
  root.log.warn('discovery_failed', { runtime: name, cause: messageOf(result.error) });
  const probe = await runtime.probe(askVersionUnder(root, name));
  if (!probe.available) return { ...unavailable, detail: probe.detail };
  const provider = root.settings.runtimes[name]?.definition.provider;
  const login = provider ? ` It may be logged out. ${describeLogin(provider)}.` : '';
  return { ...unavailable, detail: DETAILS.failed + login };
}

async function discover(
  root: Root,
  runtime: string,
  { timeoutMs, open }: Exclude<Discovery, { scope: 'unsupported' }>,
  signal: AbortSignal | undefined,
): Promise<DiscoveryResult<ModelList> | { status: 'busy' }> {
  if (signal?.aborted) return { status: 'cancelled' };
  return new Promise((resolve) => {
    const question = { runtime, timeoutMs, open };
    const job = createDiscoveryJob(question, scopeToAsk(root, runtime), (result) => {
      signal?.removeEventListener('abort', cancel);
      resolve(result);
    });
    const cancel = (): void => root.supervisor.command(job.id, { type: 'cancel' });
    if (root.supervisor.start('discovery', job)) signal?.addEventListener('abort', cancel);
    else resolve({ status: 'busy' });
  });
}
