import { onTestFinished } from 'vitest';
import type { AdvisedTask } from '../../../bridge/advisor/advisor.js';
import { createAdvisor } from '../../../bridge/advisor/create-advisor.js';
import type { Catalog, ModelEntry } from '../../../contract/models.js';
import { type JevBehaviour, startJevServer } from '../../support/jev-server.js';
import { memoryLog } from '../../support/memory-log.js';

export const TASK: AdvisedTask = {
  runtime: 'codex',
  workdir: 'shop',
  path: 'api',
  profile: 'workspace-write',
  prompt: 'Fix the failing checkout test.',
};

export const catalogOf = (
  ...models: (string | (Partial<ModelEntry> & { id: string }))[]
): Catalog => ({
  runtime: 'codex',
  status: 'ok',
  scope: 'runtime_catalog',
  source: 'codex_app_server',
  models: models.map((model) => ({
    display_name: 'A model',
    ...(typeof model === 'string' ? { id: model } : model),
  })),
});

/** An advisor whose SDK talks to a Jev stand-in that lasts for the current test. */
export async function startAdvisor(behaviour?: JevBehaviour) {
  const jev = await startJevServer(behaviour);
  onTestFinished(jev.close);
  const log = memoryLog();
  return { jev, log, advisor: createAdvisor(jev.settings, log) };
}
