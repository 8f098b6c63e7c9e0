import type { ValuesOf } from '../../contract/settings/setting.js';
import { boolean } from '../../contract/settings/values.js';
import type { RuntimeDefinition, RuntimeSettings, RuntimeSettingTable } from '../definition.js';
import type { Provider } from '../provider.js';

export const CLAUDE: Provider = {
  title: 'Claude Code',
  npmPackage: '@anthropic-ai/claude-code',
  binVariable: 'SERVERFS_CLAUDE_BIN',
  loginCommand: 'claude auth login',
  // An older one runs a `/command` and reads an `@path` even in a message marked as verbatim.
  oldestVersion: '2.1.248',
};

const SETTINGS = {
  catalog: {
    name: 'CLAUDE_CATALOG',
    schema: boolean,
    default: false,
    text: "List the Claude SDK's models instead of answering `unsupported`",
  },
} satisfies RuntimeSettingTable;

export type ClaudeSettings = RuntimeSettings & ValuesOf<typeof SETTINGS>;

const claude: RuntimeDefinition<ClaudeSettings> = {
  name: 'claude',
  provider: CLAUDE,
  command: 'claude',
  isAlwaysListed: true,
  capabilities: {
    persistent_session: true,
    live_steer: true,
    interactive_approval: true,
    interactive_question: true,
    in_flight_recovery: 'session-resume',
    model_override: true,
  },
  routingHint: 'The prompt asks for Claude Code, or needs one of its own features.',
  ownFiles: [
    '.claude',
    '.claude.json',
    '.claude-plugin',
    '.mcp.json',
    'CLAUDE.md',
    'CLAUDE.local.md',
  ],
  localSettings: ['.claude/settings.local.json', 'CLAUDE.local.md'],
  settings: SETTINGS,
  loadAdapter: async (settings, env) => (await import('./adapter.js')).createAdapter(settings, env),
  loadLiveCheck: async (_settings, env) => (await import('./live-check.js')).createLiveCheck(env),
};

export const definitions = [claude];
