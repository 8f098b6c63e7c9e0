import type { Advisor } from '../bridge/advisor/advisor.js';
import { createAdvisor } from '../bridge/advisor/create-advisor.js';
import { createNotices } from '../bridge/notices.js';
import { createOwnerKey } from '../bridge/owner-key.js';
import type { JournalServices } from '../bridge/tasks/journal.js';
import { createResults, type Results } from '../bridge/tasks/results.js';
import type { Log } from '../contract/log.js';
import { History } from '../history/history.js';
import { migrateSnapshots } from '../history/migration/migrate.js';
import { prepareMarkers } from '../leases/marker.js';
import { createSpareGuard, type SpareGuard } from '../linux/guard/spare-guard.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { openStore } from '../persistence/store.js';
import type { Runtimes } from '../runtimes/load-runtimes.js';
import { LinkedObjects } from '../sandbox/linked-objects.js';
import { Sandboxes } from '../sandbox/sandboxes.js';
import { removeStages } from '../sandbox/stage.js';
import type { BridgeSettings } from '../settings/settings.js';

/** The real things that the machines' ports are bound to. */
export interface Services extends JournalServices {
  readonly settings: BridgeSettings;
  readonly runtimes: Runtimes;
  readonly advisor: Advisor;
  readonly ownerKey: string;
  readonly results: Results;
  readonly history: History;
  /** The states so far of this process's takeover actor, if it has one. */
  readonly takeoverPath?: readonly string[];
  readonly spareGuard: SpareGuard;
  readonly sandboxes: Sandboxes;
  readonly linkedObjects: LinkedObjects;
}

/** Prepares the state folder. Throws if it or the database cannot be used. */
export function openServices(
  settings: BridgeSettings,
  log: Log,
): Omit<Services, 'notify' | 'runtimes'> {
  const { stateDir } = settings;
  ensurePrivateDir(stateDir, 'STATE_UNUSABLE');
  prepareMarkers(stateDir);
  const definitions = Object.values(settings.runtimes).map(({ definition }) => definition);
  removeStages(stateDir);
  const store = openStore(stateDir);
  const history = new History(settings.history, log);
  migrateSnapshots(history, stateDir, (taskId) => {
    const task = store.tasks.find(taskId);
    return task && { alias: task.workdir_alias, folderId: task.folder_id };
  });
  return {
    settings,
    log,
    ownerKey: createOwnerKey(stateDir),
    sendNotice: createNotices(settings.notifyUrl, log, settings.ownersWays?.consoleUrl),
    advisor: createAdvisor(settings.jev, log, definitions),
    results: createResults(stateDir, settings.limits),
    history,
    sandboxes: new Sandboxes(settings, log),
    linkedObjects: new LinkedObjects(history),
    spareGuard: createSpareGuard(),
    store,
  };
}
