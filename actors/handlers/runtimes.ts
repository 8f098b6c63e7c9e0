import { ServerFsError } from '../../contract/errors.js';
import type { Profile, RuntimeEntry, RuntimeName } from '../../contract/runtimes.js';
import { RUNTIME_NAMES } from '../../runtimes/registry.js';
import type { Runtime } from '../../runtimes/runtime.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { askVersionUnder } from '../probe-job.js';
import type { Handler, Root } from '../root.js';

export const listRuntimes: Handler<'runtime.list'> = async (root) => {
  const byName = [...root.runtimes.values()].sort((a, b) => a.name.localeCompare(b.name));
  return { runtimes: await Promise.all(byName.map((runtime) => describeRuntime(root, runtime))) };
};

export function findRuntime({ runtimes }: Root, name: RuntimeName): Runtime {
  const runtime = runtimes.get(name);
  if (runtime) return runtime;
  if (!RUNTIME_NAMES.includes(name)) {
    throw new ServerFsError(
      'AGENT_RUNTIME_NOT_ALLOWED',
      `no runtime is called ${name}. list_agent_runtimes shows their names.`,
    );
  }
  throw new ServerFsError(
    'AGENT_RUNTIME_UNAVAILABLE',
    `${name} is not enabled on the Bridge. list_agent_runtimes shows those that are.`,
  );
}

export function assertProfile(runtime: Runtime, profile: Profile, { sandbox }: AgentWorkdir): void {
  if (profile !== 'review' || !runtime.needsSandboxToReview || sandbox.isOn) return;
  throw new ServerFsError(
    'AGENT_PROFILE_NOT_ALLOWED',
    `only the sandbox keeps ${runtime.name} from writing in a review, and the sandbox is off here. Use another runtime, or the profile "workspace-write" in a workdir that allows it.`,
  );
}

async function describeRuntime(root: Root, runtime: Runtime): Promise<RuntimeEntry> {
  const probe = await runtime.probe(askVersionUnder(root, runtime.name));
  return {
    name: runtime.name,
    available: probe.available,
    ...(probe.available ? { version: probe.version } : { version: null, detail: probe.detail }),
    ...runtime.capabilities,
    ...(refusesReviews(root, runtime) && { read_only_review: false }),
    model_discovery: runtime.discovery.scope,
  };
}

const refusesReviews = ({ settings }: Root, { name, needsSandboxToReview }: Runtime): boolean =>
  needsSandboxToReview === true &&
  !settings.workdirs.some(
    ({ agentRuntimes, sandbox }) => sandbox.isOn && agentRuntimes.includes(name),
  );
