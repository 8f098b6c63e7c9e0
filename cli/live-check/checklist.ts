import { basename } from 'node:path';
import { startBridge } from '../../actors/start-bridge.js';
import type { Bridge } from '../../contract/bridge.js';
import type { Environment } from '../../contract/environment.js';
import type { Log } from '../../contract/log.js';
import type { EnabledRuntime } from '../../runtimes/definition.js';
import { liveCheckOf, passedIf } from '../../runtimes/live-check.js';
import type { Verdict } from '../../runtimes/live-facts.js';
import { loadRuntime } from '../../runtimes/load-runtimes.js';
import { readSandbox } from '../../settings/sandbox.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { stopSignal } from '../stop-signal.js';
import { checkCatalog } from './catalog-checks.js';
import { check, type Finding } from './finding.js';
import { removeSessions, watchSettings } from './provider-files.js';
import { createProject, scratchSettings } from './scratch.js';
import { checkTasks } from './task-checks.js';

/** Works through the checklist on a Bridge of its own, in the empty folder `root`. */
export async function* runChecklist(
  settings: BridgeSettings,
  {
    enabled,
    model,
    root,
    env,
  }: { enabled: EnabledRuntime; model: string; root: string; env: Environment },
  log: Log,
): AsyncGenerator<Finding> {
  const runtime = await loadRuntime(enabled, settings.agentEnv);
  const project = createProject(root);
  const liveCheck = liveCheckOf(enabled, settings.agentEnv, project);
  const compareSettings = watchSettings(liveCheck.settingsFiles);

  const sandbox = readSandbox(project, { env });
  const scratch = scratchSettings(settings, enabled, { root, project, sandbox });
  const bridge = startBridge(scratch, new Map([[runtime.name, runtime]]), log);
  // A stopped Bridge fails the remaining lines at once, and the tidying up still happens.
  void stopSignal().then(() => bridge.stop());
  try {
    const probe = await check('The runtime is installed', () => probeRuntime(bridge));
    yield probe;
    if (probe.status === 'failed') return;
    yield* checkCatalog(bridge, liveCheck, { runtime, model });
    yield* checkTasks(bridge, liveCheck, { runtime: runtime.name, model });
  } finally {
    await bridge.stop();
  }

  yield check('The user, project and local settings are unchanged', compareSettings);
  // A sandbox keeps its sessions in the state folder, which is removed with the rest.
  if (sandbox.isOn) return;
  yield check("This run's sessions are removed", () =>
    removeSessions(liveCheck.sessions, basename(root)),
  );
}

async function probeRuntime(bridge: Bridge): Promise<Verdict> {
  const [entry] = (await bridge.call('runtime.list', {})).runtimes;
  if (entry?.available) return { status: 'passed', evidence: [`version ${entry.version}`] };
  return passedIf(false, entry?.detail ?? 'It could not be probed.');
}
