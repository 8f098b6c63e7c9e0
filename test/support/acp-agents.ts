import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The real agents. `npm ci --prefix test/agents` installs them, and only `npm run test:agents` starts them. */
export const REAL_ACP_AGENTS = ['gemini', 'opencode', 'qwen', 'copilot'] as const;
export type RealAcpAgent = (typeof REAL_ACP_AGENTS)[number];

export const isRealAcpAgent = (runtime: string) => REAL_ACP_AGENTS.some((name) => name === runtime);

/** What the user has put in each agent's settings file. A key replaces the one given here. */
export type AcpSettings = Partial<Record<RealAcpAgent | 'small', object>>;

export const ACP_SETTINGS_FILES = {
  gemini: '.gemini/settings.json',
  opencode: '.config/opencode/opencode.json',
  qwen: '.qwen/settings.json',
  copilot: '.copilot/settings.json',
  small: '.small/settings.json',
};

const MODELS = ['default-model', 'first-model', 'second-model', 'rejected-model'];

/** The id under which an agent knows one of the endpoint's models. */
export const modelIdFor = (runtime: string, model: string) =>
  ({ opencode: `scripted/${model}`, qwen: `${model}(openai)` })[runtime] ?? model;

/** Settings that point each agent at the endpoint, and turn off all that would leave the machine. */
export const acpSettings = (url: string) => ({
  gemini: {
    security: { auth: { selectedType: 'gemini-api-key' } },
    model: { name: 'default-model' },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
  },
  opencode: {
    // OpenCode adds this line to a file that lacks it, and Qwen Code its `$version`.
    $schema: 'https://opencode.ai/config.json',
    model: 'scripted/default-model',
    enabled_providers: ['scripted'],
    autoupdate: false,
    provider: {
      scripted: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${url}/opencode/v1`, apiKey: 'scripted' },
        models: Object.fromEntries(MODELS.map((id) => [id, { reasoning: true }])),
      },
    },
  },
  qwen: {
    $version: 4,
    security: { auth: { selectedType: 'openai' } },
    model: { name: 'default-model' },
    modelProviders: {
      openai: MODELS.map((id) => ({
        id,
        baseUrl: `${url}/qwen/v1`,
        envKey: 'SCRIPTED_API_KEY',
        generationConfig: { maxRetries: 0 },
      })),
    },
    // Left on, these send requests of their own after each turn.
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
    ui: { enableFollowupSuggestions: false },
    general: { enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
  },
  copilot: {},
  small: {},
});

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const acpEnv = (url: string) => ({
  GEMINI_API_KEY: 'scripted',
  GOOGLE_GEMINI_BASE_URL: `${url}/gemini`,
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  npm_config_offline: 'true',
  SCRIPTED_API_KEY: 'scripted',
  COPILOT_OFFLINE: 'true',
  COPILOT_AUTO_UPDATE: 'false',
  COPILOT_PROVIDER_BASE_URL: `${url}/copilot/v1`,
  COPILOT_MODEL: 'default-model',
  // Outside the sandbox, it would unpack 235 MB into each test's home.
  COPILOT_PKG_CACHE_HOME: here('../agents/node_modules/.cache'),
});

/** The variables that tell ServerFS where each agent is. The small one is an owner's own. */
export const acpVariables = (url: string, home: string) => ({
  ...Object.fromEntries(
    REAL_ACP_AGENTS.map((name) => [
      `SERVERFS_${name.toUpperCase()}_BIN`,
      here(`../agents/node_modules/.bin/${name}`),
    ]),
  ),
  SERVERFS_ACP_SMALL_COMMAND: `node '${here('small-agent.mjs')}' ${url}/small/v1 '${join(home, ACP_SETTINGS_FILES.small)}'`,
});
