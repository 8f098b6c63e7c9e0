import { isInside } from '../leases/is-inside.js';
import type { ProcessScope } from '../linux/guard/process-scope.js';
import type { BridgeSettings } from '../settings/settings.js';
import { type ConfinedScope, confineScope } from './confined-scope.js';
import type { Sandboxes } from './sandboxes.js';

/** No machine has this folder. It names what lasts between these sandboxes, which no task can reach. */
const NO_WORKDIR = '/run/serverfs/no-workdir';

/**
 * For asking an agent its version or its models. It gets what the owner lets in from outside for
 * any of its workdirs, and is unconfined only if all of those are.
 */
export function confineWithoutWorkdir(
  { settings, sandboxes }: { readonly settings: BridgeSettings; readonly sandboxes: Sandboxes },
  scope: ProcessScope,
  name: string,
): ConfinedScope {
  const { workdirs, runtimes } = settings;
  const allowing = workdirs.filter(({ agentRuntimes }) => agentRuntimes.includes(name));
  const policies = (allowing.length > 0 ? allowing : workdirs).map(({ sandbox }) => sandbox);
  const read = policies
    .flatMap((policy) => [...policy.read, ...policy.write])
    .filter((path) => !workdirs.some(({ root }) => isInside(path, root)));
  const isOn = policies.some((policy) => policy.isOn);
  const env = policies.flatMap((policy) => policy.env);
  const runtime = runtimes[name];
  return confineScope(sandboxes, scope, {
    workdir: {
      root: NO_WORKDIR,
      reservedPaths: [],
      filters: { allow_hidden: true, default_deny: false, extra_deny_globs: [] },
      sandbox: { isOn, read, write: [], env, exemptCommands: [] },
    },
    isReadOnly: true,
    mounts: async () => [],
    filters: undefined,
    program: runtime ? { runtime, resumeSessionId: undefined } : { words: [] },
    warn() {},
  });
}
