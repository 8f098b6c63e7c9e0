import type { ValuesOf } from '../../contract/settings/setting.js';
import { boolean } from '../../contract/settings/values.js';
import type { RuntimeSettings, RuntimeSettingTable } from '../definition.js';
import type { Provider } from '../provider.js';

export const CLAUDE: Provider = {
  title: 'Claude Code',
  npmPackage: '@anthropic-ai/claude-code',
  binVariable: 'SERVERFS_CLAUDE_BIN',
  loginCommand: 'claude auth login',
  // An older one runs a `/command` and reads an `@path` even in a message marked as verbatim.
  oldestVersion: '2.1.248',
};

export const SETTINGS = {
  catalog: {
    name: 'CLAUDE_CATALOG',
    schema: boolean,
    default: false,
    text: "List the Claude SDK's models instead of answering `unsupported`",
  },
} satisfies RuntimeSettingTable;

export type ClaudeSettings = RuntimeSettings & ValuesOf<typeof SETTINGS>;
