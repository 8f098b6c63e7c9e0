import type { Environment } from '../../contract/environment.js';
import type { Profile } from '../../contract/runtimes.js';
import type { Spawn } from '../../linux/guard/guarded-process.js';
import { createProbe, fileToStart } from '../create-probe.js';
import { environmentFor } from '../environment-for.js';
import type { Adapter } from '../runtime.js';
import { CODEX, type CodexSettings } from './about.js';
import { AppServer } from './app-server.js';
import { listModelsAsConfigured } from './list-models.js';
import { mountPointsIn } from './mount-points.js';
import { CodexSession } from './session.js';

export function createAdapter(settings: CodexSettings, agentEnv: Environment): Adapter {
  const env = settings.home ? { ...agentEnv, CODEX_HOME: settings.home } : agentEnv;
  const start = (spawn: Spawn, cwd: string, profile?: Profile, onHost = cwd): AppServer => {
    const file = fileToStart(settings, env);
    const command = { file, args: ['app-server'], cwd, env: environmentFor(profile, env) };
    // A review creates no mount points. Any that exist belong to a writing task in the same folder.
    const removeIfEmpty = profile === 'workspace-write' ? mountPointsIn(onHost) : [];
    return new AppServer(spawn({ ...command, removeIfEmpty }), settings);
  };

  return {
    probe: createProbe(CODEX, settings, env),
    // The efforts depend on the model, which only the session can resolve, so it checks them.
    assertEffort() {},
    startSession: (task, host) =>
      new CodexSession(start(host.spawn, task.cwd, task.profile, task.cwdOnHost), task, host),
    discovery: {
      scope: 'runtime_catalog',
      source: 'codex_app_server',
      timeoutMs: 2 * settings.requestTimeoutMs,
      open(spawn) {
        const server = start(spawn, '/');
        return {
          connect: () => server.initialize(),
          list: () => listModelsAsConfigured(server),
          disconnect: () => server.close(),
        };
      },
    },
  };
}
