import { join } from 'node:path';
import { readSetting, type Sources } from './read-setting.js';
import type { HistorySettings } from './settings.js';
import { TASK_LIMITS } from './table/bridge.js';
import { HISTORY } from './table/server.js';

export const readHistorySettings = (stateDir: string, sources: Sources): HistorySettings => ({
  dir: join(stateDir, 'history'),
  maxBytes: readSetting(HISTORY.maxBytes, sources),
  retentionMs: readSetting(TASK_LIMITS.retention_seconds, sources) * 1000,
});
