import { basename } from 'node:path';
import { startBridge } from '../../actors/start-bridge.js';
import type { Bridge } from '../../contract/bridge.js';
import type { Log } from '../../contract/log.js';
import type { RuntimeName } from '../../contract/runtimes.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { stopSignal } from '../stop-signal.js';
import { checkCatalog } from './catalog-checks.js';
import { check, type Finding, type Outcome, passedIf } from './finding.js';
import { providerHome, removeSessions, watchSettings } from './provider-files.js';
import { createProject, scratchSettings } from './scratch.js';
import { checkTasks } from './task-checks.js';

/** Works through the checklist on a Bridge of its own, in the empty folder `root`. */
export async function* runChecklist(
  settings: BridgeSettings,
  { runtime, model, root }: { runtime: RuntimeName; model: string; root: string },
  log: Log,
): AsyncGenerator<Finding> {
  const project = createProject(root);
  const home = providerHome(runtime, settings);
  const compareSettings = watchSettings(runtime, home, project);

  const bridge = startBridge(scratchSettings(settings, runtime, { root, project }), log);
  // A stopped Bridge fails the remaining lines at once, and the tidying up still happens.
  void stopSignal().then(() => bridge.stop());
  try {
    const probe = await check('The runtime is installed', () => probeRuntime(bridge));
    yield probe;
    if (probe.status === 'failed') return;
    yield* checkCatalog(bridge, settings, { runtime, model, cwd: project });
    yield* checkTasks(bridge, runtime, model);
  } finally {
    await bridge.stop();
  }

  yield check('The user, project and local settings are unchanged', compareSettings);
  yield check("This run's sessions are removed", () =>
    removeSessions(runtime, home, basename(root)),
  );
}

async function probeRuntime(bridge: Bridge): Promise<Outcome> {
  const [entry] = (await bridge.call('runtime.list', {})).runtimes;
  if (entry?.available) return { status: 'passed', evidence: [`version ${entry.version}`] };
  return passedIf(false, entry?.detail ?? 'It could not be probed.');
}
