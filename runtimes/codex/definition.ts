import { join } from 'node:path';
import type { RuntimeDefinition } from '../definition.js';
import { ALL_CAPABILITIES } from '../definition.js';
import { CODEX, type CodexSettings, SETTINGS } from './about.js';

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
        fileKeys: [
          'model_instructions_file',
          'experimental_compact_prompt_file',
          'model_catalog_json',
          'config_file',
        ],
        logins: ['auth.json', '.credentials.json'],
        sessions: 'sessions',
      },
    ],
    variables: () => /^(?:CODEX|OPENAI|AZURE_OPENAI)_/,
    chosenVariables: ({ home }) => (home ? { CODEX_HOME: home } : {}),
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
