import { join } from 'node:path';
import { z } from 'zod';
import { jsonPath, jsonSecondsAsMs } from '../../contract/settings/json-values.js';
import type { ValuesOf } from '../../contract/settings/setting.js';
import { count, secondsAsMs, text } from '../../contract/settings/values.js';
import type { RuntimeDefinition, RuntimeSettings, RuntimeSettingTable } from '../definition.js';
import { ALL_CAPABILITIES } from '../definition.js';
import type { Provider } from '../provider.js';

export const CODEX: Provider = {
  title: 'Codex',
  npmPackage: '@openai/codex',
  binVariable: 'SERVERFS_CODEX_BIN',
  loginCommand: 'codex login',
  // The oldest release on which the protocol and a review's confinement have been tried.
  oldestVersion: '0.177.0',
};

const SETTINGS = {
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

const codex: RuntimeDefinition<CodexSettings> = {
  name: 'codex',
  provider: CODEX,
  command: 'codex',
  isAlwaysListed: true,
  capabilities: ALL_CAPABILITIES,
  routingHint: 'General coding, shell commands, or work that may need steering while it runs.',
  ownFiles: ['.codex', '.agents', 'AGENTS.md', 'AGENTS.override.md'],
  home: {
    folders: (home, env) => [
      {
        path: env.CODEX_HOME || join(home, '.codex'),
        settings: ['*.toml', 'hooks*', 'rules', 'AGENTS*.md', 'instructions.md', '.env'],
        extensions: ['skills', 'prompts', 'agents', 'plugins', 'packages'],
        logins: ['auth.json', '.credentials.json'],
        sessions: 'sessions',
      },
    ],
    variables: () => /^(?:CODEX|OPENAI|AZURE_OPENAI)_/,
    chosenVariables: (settings) => {
      const { home } = settings as CodexSettings;
      return home ? { CODEX_HOME: home } : {};
    },
    reads: (home) => [join(home, '.agents')],
    projectSettings: ['.codex'],
    besideProgram: ['codex-resources', 'codex-path', 'codex-package.json'],
    bubblewraps: [
      'codex-resources/bwrap',
      `node_modules/@openai/codex-linux-${process.arch}/vendor/*/codex-resources/bwrap`,
    ],
    hasOwnSandbox: () => true,
    shells: ['sh', 'bash', 'zsh', 'pwsh', 'powershell'],
  },
  live: {
    settingsFiles: ['config.toml', 'rules/default.rules'],
    ownListing: {
      title: "The ids are those of Codex's own model/list",
      load: () => import('./own-listing.js'),
    },
  },
  settings: SETTINGS,
  loadAdapter: async (settings, env) => (await import('./adapter.js')).createAdapter(settings, env),
};

export const definitions = [codex];
