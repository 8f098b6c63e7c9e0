import { basename } from 'node:path';
import type { Words } from '../../contract/settings/command-line.js';
import type { AgentHome } from '../agent-home.js';
import type { RuntimeDefinition } from '../definition.js';
import { ALL_CAPABILITIES, whenAskedFor } from '../definition.js';
import type { AcpAgent } from './agent.js';
import { COPILOT_HOME, GEMINI_HOME, homeByName, OPENCODE_HOME, QWEN_HOME } from './homes.js';

/** An agent that ServerFS is tested with. */
interface KnownAgent extends AcpAgent {
  /** The runtime's name, and its program's. */
  readonly name: string;
  readonly home: AgentHome;
  readonly ownFiles: readonly string[];
  readonly settingsFiles: readonly string[];
}

const KNOWN_AGENTS: readonly KnownAgent[] = [
  {
    name: 'gemini',
    home: GEMINI_HOME,
    provider: {
      title: 'Gemini CLI',
      npmPackage: '@google/gemini-cli',
      oldestVersion: '0.72.0',
      binVariable: 'SERVERFS_GEMINI_BIN',
      loginCommand: 'gemini',
    },
    args: ['--acp'],
    swapsUnlistedModels: /^(?:gemini-|none$)/,
    modelAliases: /^(?:auto|pro$|flash)/,
    hasNoEffort: true,
    commandIsTitle: true,
    usage: 'turn',
    ownFiles: ['.gemini', '.geminiignore', 'GEMINI.md'],
    settingsFiles: ['settings.json'],
  },
  {
    name: 'opencode',
    home: OPENCODE_HOME,
    provider: {
      title: 'OpenCode',
      npmPackage: 'opencode-ai',
      oldestVersion: '1.19.5',
      binVariable: 'SERVERFS_OPENCODE_BIN',
      loginCommand: 'opencode auth login',
    },
    args: ['acp'],
    loadAddedEnv: async () => (await import('./opencode-env.js')).openCodeEnv,
    freeModels: /^opencode\/(?:big-pickle|.*-free)$/,
    ownFiles: ['.opencode', 'opencode.json', 'opencode.jsonc', 'AGENTS.md'],
    settingsFiles: ['opencode.json', 'opencode.jsonc'],
  },
  {
    name: 'qwen',
    home: QWEN_HOME,
    provider: {
      title: 'Qwen Code',
      npmPackage: '@qwen-code/qwen-code',
      oldestVersion: '0.24.4',
      binVariable: 'SERVERFS_QWEN_BIN',
      loginCommand: 'qwen',
    },
    args: ['--acp'],
    // This replaces the user's fallback models. It skips an unknown one, but ignores an empty list.
    argsForModel: () => ['--fallback-model', 'openai:serverfs-no-fallback'],
    replacedMode: { from: 'auto', to: 'default' },
    questions: 'permission',
    usage: 'reply',
    ownFiles: ['.qwen', '.qwenignore', 'QWEN.md', 'AGENTS.md', '.mcp.json'],
    settingsFiles: ['settings.json'],
  },
  {
    name: 'copilot',
    home: COPILOT_HOME,
    provider: {
      title: 'Copilot CLI',
      npmPackage: '@github/copilot',
      oldestVersion: '1.0.102',
      binVariable: 'SERVERFS_COPILOT_BIN',
      loginCommand: 'copilot login',
    },
    args: ['--acp'],
    // Without this, an error about the chosen model names the default one.
    argsForModel: (model) => [`--model=${model}`],
    unlistedModelOption: 'model',
    usage: 'process',
    announcedNotices: {
      capability: 'github.com/copilot',
      method: 'github.com/copilot/sessionEvent',
    },
    ownFiles: ['.copilot', '.github', 'AGENTS.md', '.mcp.json'],
    settingsFiles: ['settings.json', 'permissions-config.json'],
  },
];

const defineKnown = (agent: KnownAgent): RuntimeDefinition => ({
  name: agent.name,
  provider: agent.provider,
  command: agent.name,
  capabilities: {
    ...ALL_CAPABILITIES,
    // The protocol cannot steer a turn.
    live_steer: false,
    interactive_question: agent.questions !== undefined,
  },
  routingHint: whenAskedFor(agent.provider.title),
  home: agent.home,
  ownFiles: agent.ownFiles,
  loadAdapter: async (settings, env) =>
    (await import('./adapter.js')).createAdapter(agent, settings, env),
  live: { settingsFiles: agent.settingsFiles },
});

export const definitions = KNOWN_AGENTS.map(defineKnown);

/** An agent that the owner started with a line of their own. What only it can tell is left out. */
export function defineOwnersAgent(name: string, [program, ...args]: Words): RuntimeDefinition {
  const agent: AcpAgent = {
    provider: { title: name, binVariable: `SERVERFS_ACP_${name.toUpperCase()}_COMMAND` },
    args,
    questions: 'form',
  };
  return {
    name,
    provider: agent.provider,
    command: program,
    capabilities: { live_steer: false, interactive_approval: true, in_flight_recovery: 'unknown' },
    routingHint: whenAskedFor(name),
    home: homeByName(name, program),
    // Most agents name the folder of their settings after themselves.
    ownFiles: [`.${name}`, `.${basename(program)}`, 'AGENTS.md'],
    loadAdapter: async (settings, env) =>
      (await import('./adapter.js')).createOwnersAdapter(agent, settings, env),
    live: { settingsFiles: [] },
  };
}
