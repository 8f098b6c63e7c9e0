import { homedir } from 'node:os';
import type { Environment } from '../../contract/environment.js';
import { messageOf, ServerFsError } from '../../contract/errors.js';
import type { Spawn } from '../../linux/guard/guarded-process.js';
import { createProbe, fileToStart } from '../create-probe.js';
import type { RuntimeSettings } from '../definition.js';
import { environmentFor } from '../environment-for.js';
import type { Adapter, Probe, SessionTask } from '../runtime.js';
import type { Binding, SdkQuery, SharedOptions } from './binding.js';
import { toCatalogSession } from './catalog-session.js';
import { Connection } from './connection.js';
import { SdkSession } from './session.js';

/** As long as Qoder's SDK waits for one request. */
const MIN_DISCOVERY_MS = 60_000;

/** The adapter of Claude Code or Qoder. */
export function createSdkAdapter<Sdk, Query extends SdkQuery>(
  binding: Binding<Sdk, Query>,
  settings: RuntimeSettings,
  env: Environment,
): Adapter {
  const { provider } = binding;
  const probeCli = createProbe(provider, settings, env);

  const load = (): Promise<Sdk> =>
    binding.load().catch((cause: unknown) => {
      const message = `${provider.title} needs the package ${binding.sdkPackage}, which did not load. Install ServerFS again with its optional dependencies, and restart it.`;
      throw new ServerFsError('AGENT_RUNTIME_UNAVAILABLE', message, { cause });
    });

  const connect = (spawn: Spawn, options: SharedOptions, task?: SessionTask): Connection<Query> =>
    new Connection(provider, spawn, options.cwd, async (streams) => {
      const executable = fileToStart(settings, env);
      // The SDKs add their own variables to the object that they are given.
      const ownEnv = { ...environmentFor(task?.profile, env) };
      const launch = { ...streams, executable, options: { ...options, env: ownEnv } };
      return binding.query(await load(), launch, task);
    });

  return {
    async probe(askVersion): Promise<Probe> {
      const missingSdk = load().then(() => undefined, messageOf);
      const [cli, detail] = await Promise.all([probeCli(askVersion), missingSdk]);
      return detail === undefined ? cli : { available: false, missing: true, detail };
    },
    startSession: (task, host) =>
      new SdkSession(binding, task, host, (options) => connect(host.spawn, options, task)),
    assertEffort: binding.assertEffort,
    discovery: {
      ...binding.catalog,
      timeoutMs: Math.max(MIN_DISCOVERY_MS, 2 * settings.probeTimeoutMs),
      open(spawn) {
        const connection = connect(spawn, {
          cwd: env.HOME ?? homedir(),
          settingSources: ['user'],
          strictMcpConfig: true,
          persistSession: false,
        });
        return toCatalogSession(connection, binding);
      },
    },
  };
}
