import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { RUNTIMES } from '../../runtimes/registry.js';
import { readRuntimes } from '../../settings/runtime-settings.js';
import {
  ACP_SETTINGS_FILES,
  type AcpSettings,
  acpEnv,
  acpSettings,
  acpVariables,
  REAL_ACP_AGENTS,
} from './acp-agents.js';

/** The runtimes whose programs the project's own `npm install` brings, or stands in for. */
export const INSTALLED_RUNTIMES = ['codex', 'claude', 'qoder'] as const;

/** What the user has added to each provider's own settings. */
export interface UserSettings extends AcpSettings {
  /** Lines for `config.toml`. Write `features.x = true`, since `features` is open already. */
  readonly codex?: string;
  readonly claude?: object;
  readonly qoder?: object;
}

export type Providers = ReturnType<typeof createProviders>;

/**
 * Sets up the real Codex and Claude Code, the stand-in Qoder CLI and the ACP agents for a throw-away
 * user whose model is `endpoint`. It all lives in `root`, which should not be inside a workdir.
 */
export function createProviders(root: string, endpoint: { url: string }, user: UserSettings = {}) {
  const home = join(root, 'home');
  const settingsFiles = {
    ...Object.fromEntries(
      Object.entries(ACP_SETTINGS_FILES).map(([name, path]) => [name, join(home, path)]),
    ),
    codex: join(home, '.codex/config.toml'),
    claude: join(home, '.claude/settings.json'),
    qoder: join(home, '.qoder/settings.json'),
  };
  const nodeLink = join(root, 'bin/node');
  const tmp = join(root, 'tmp');
  for (const folder of [...Object.values(settingsFiles).map(dirname), dirname(nodeLink), tmp]) {
    mkdirSync(folder, { recursive: true });
  }
  writeFileSync(settingsFiles.codex, `${codexConfig(endpoint.url)}${user.codex ?? ''}\n`);
  writeFileSync(settingsFiles.claude, JSON.stringify(user.claude ?? {}));
  writeFileSync(settingsFiles.qoder, JSON.stringify(user.qoder ?? {}));
  for (const [name, settings] of Object.entries(acpSettings(endpoint.url))) {
    writeFileSync(settingsFiles[name], JSON.stringify({ ...settings, ...user[name] }, null, 2));
  }
  // Node's own folder stays off the PATH: globally installed agents live there too.
  if (!existsSync(nodeLink)) symlinkSync(process.execPath, nodeLink);

  const agentEnv = {
    HOME: home,
    PATH: `${dirname(nodeLink)}:/usr/bin:/bin`,
    TMPDIR: tmp,
    ANTHROPIC_BASE_URL: endpoint.url,
    ANTHROPIC_API_KEY: 'scripted',
    CLAUDE_CODE_MAX_RETRIES: '0',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    QODER_STAND_IN_MODEL_URL: endpoint.url,
    ...acpEnv(endpoint.url),
  };
  const acp = acpVariables(endpoint.url, home);
  const common = (name: keyof typeof BINS) => ({
    definition: RUNTIMES.find((definition) => definition.name === name)!,
    bin: BINS[name],
    probeTimeoutMs: 60_000,
    idleTimeoutMs: undefined,
  });
  const runtimes = {
    codex: {
      ...common('codex'),
      home: undefined,
      requestTimeoutMs: 60_000,
      maxMessageBytes: 134_217_728,
    },
    claude: { ...common('claude'), catalog: false },
    qoder: common('qoder'),
  };

  return {
    home,
    settingsFiles,
    /** These two go into `BridgeSettings`. */
    runtimes,
    agentEnv,
    acpRuntimes: readRuntimes({ env: acp }, [...REAL_ACP_AGENTS, 'small']),
    /** The whole environment for a `serverfs` process. */
    env: {
      ...agentEnv,
      ...acp,
      SERVERFS_CODEX_BIN: BINS.codex,
      SERVERFS_CLAUDE_BIN: BINS.claude,
      SERVERFS_QODER_BIN: BINS.qoder,
    },
    /** Every file in which a provider may save a setting or a rule, to compare before and after. */
    readSettings(workdir: string) {
      const files = [
        ...Object.values(settingsFiles),
        ...[
          '.codex/rules/default.rules',
          '.config/git/ignore',
          '.copilot/permissions-config.json',
          '.gemini/trustedFolders.json',
          '.qwen/trustedFolders.json',
        ].map((path) => join(home, path)),
        ...PROJECT_SETTINGS.map((path) => join(workdir, path)),
      ];
      return Object.fromEntries(
        files.filter(existsSync).map((file) => [file, readFileSync(file, 'latin1')]),
      );
    },
  };
}

const PROJECT_SETTINGS = [
  '.codex/config.toml',
  '.claude/settings.json',
  '.claude/settings.local.json',
  '.qoder/settings.json',
  '.qoder/settings.local.json',
  '.gemini/settings.json',
  '.qwen/settings.json',
  'opencode.json',
];

// Analytics and plugins would reach for the internet, and the sandbox leaves marks in a shared /tmp.
const codexConfig = (url: string) => `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.default_mode_request_user_input = true
sandbox_workspace_write.exclude_slash_tmp = true
model_providers.scripted.name = "scripted"
model_providers.scripted.base_url = "${url}/v1"
model_providers.scripted.wire_api = "responses"
model_providers.scripted.request_max_retries = 0
model_providers.scripted.stream_max_retries = 0
`;

const packageFolder = (name: string) =>
  dirname(createRequire(import.meta.url).resolve(`${name}-linux-${process.arch}/package.json`));

const codexVendor = join(packageFolder('@openai/codex'), 'vendor');

const BINS = {
  codex: join(codexVendor, readdirSync(codexVendor)[0]!, 'bin/codex'),
  claude: join(packageFolder('@anthropic-ai/claude-agent-sdk'), 'claude'),
  qoder: fileURLToPath(new URL('qoder-cli.mjs', import.meta.url)),
};

/** The bubblewrap that Codex comes with, for a machine that has no other. */
export const CODEX_BIN = BINS.codex;
export const CODEX_BWRAP = join(dirname(BINS.codex), '../codex-resources/bwrap');
