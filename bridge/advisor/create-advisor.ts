import type { Log } from '../../contract/log.js';
import type { RuntimeDefinition } from '../../runtimes/definition.js';
import { ALWAYS_LISTED } from '../../runtimes/registry.js';
import type { JevSettings } from '../../settings/settings.js';
import type { Advisor } from './advisor.js';
import { createApprovalAdvisor } from './approval-advice.js';
import { createJevClient } from './jev-client.js';
import { adviseModel } from './model-advice.js';
import { adviseSubmission } from './submission-advice.js';

/** The four advisors on one client. Without `jev` there is no client, so nothing can be sent. */
export function createAdvisor(
  jev: JevSettings | undefined,
  log: Log,
  enabled: readonly RuntimeDefinition[] = [],
): Advisor {
  const ask = jev && createJevClient(jev, log);
  const runtimes = [...new Set([...ALWAYS_LISTED, ...enabled])];
  return {
    adviseModel: (task, catalog, signal) => adviseModel(ask, task, catalog, signal),
    adviseSubmission: async (task, isContinuation) =>
      ask && adviseSubmission(ask, runtimes, task, isContinuation),
    createApprovalAdvisor: (task) =>
      ask ? createApprovalAdvisor(ask, task) : async () => undefined,
  };
}
