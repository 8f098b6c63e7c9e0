import { z } from 'zod';
import { jsonPath, jsonSecondsAsMs } from '../../contract/settings/json-values.js';
import type { ValuesOf } from '../../contract/settings/setting.js';
import { count, secondsAsMs, text } from '../../contract/settings/values.js';
import type { RuntimeSettings, RuntimeSettingTable } from '../definition.js';
import type { Provider } from '../provider.js';

export const CODEX: Provider = {
  title: 'Codex',
  npmPackage: '@openai/codex',
  binVariable: 'SERVERFS_CODEX_BIN',
  loginCommand: 'codex login',
  // The oldest release on which the protocol and a review's confinement have been tried.
  oldestVersion: '0.177.0',
};

export const SETTINGS = {
  home: {
    name: 'CODEX_HOME',
    schema: text,
    json: { key: 'codex.codex_home', schema: jsonPath.nullable() },
    isFolder: true,
    text: "Codex's home folder, which must exist. If unset, Codex finds its own",
  },
  requestTimeoutMs: {
    name: 'CODEX_REQUEST_TIMEOUT_SECONDS',
    schema: secondsAsMs,
    json: { key: 'codex.request_timeout_seconds', schema: jsonSecondsAsMs },
    default: 60,
    text: 'How long Codex may take to answer one request',
  },
  maxMessageBytes: {
    schema: count,
    json: { key: 'codex.max_message_bytes', schema: z.int().min(1024) },
    default: 134_217_728,
    text: 'The largest message that Codex may send',
  },
} satisfies RuntimeSettingTable;

export type CodexSettings = RuntimeSettings & ValuesOf<typeof SETTINGS>;
