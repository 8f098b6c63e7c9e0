import { basename, join } from 'node:path';
import type { Environment } from '../../contract/environment.js';
import type { AgentHome } from '../agent-home.js';

/** What ServerFS stores for an ACP session is JSON, with the agent's own id in it. */
const idIn = (storedId: string): string => (JSON.parse(storedId) as { id: string }).id;

const configHome = (home: string, env: Environment): string =>
  env.XDG_CONFIG_HOME || join(home, '.config');
const dataHome = (home: string, env: Environment): string =>
  env.XDG_DATA_HOME || join(home, '.local/share');
const stateHome = (home: string, env: Environment): string =>
  env.XDG_STATE_HOME || join(home, '.local/state');

/** Qwen Code began as a fork of Gemini CLI, and has much the same files. */
const GEMINI_FILES = {
  settings: [
    'settings.json',
    'trustedFolders.json',
    '*.md',
    '.env',
    'policies',
    'rules',
    'commands',
    'hooks',
  ],
  extensions: ['extensions', 'skills', 'agents'],
  logins: ['oauth_creds.json', 'google_accounts.json', 'mcp-oauth-tokens.json'],
};

export const GEMINI_HOME: AgentHome = {
  folders: (home, env) => [
    { ...GEMINI_FILES, path: join(env.GEMINI_CLI_HOME || home, '.gemini'), sessions: 'tmp' },
  ],
  variables: () => /^(?:GEMINI|GOOGLE)_/,
  // Its own sandbox is a container, whose engine is out of reach. Ours takes its place.
  sandboxVariables: () => ({ GEMINI_SANDBOX: 'false' }),
  reads: (home, env) => [join(home, '.agents'), env.GOOGLE_APPLICATION_CREDENTIALS ?? ''],
  instructions: ['GEMINI.md'],
  projectSettings: ['.gemini'],
  sessionName: (storedId) => `-${idIn(storedId).slice(0, 8)}.json`,
};

export const QWEN_HOME: AgentHome = {
  folders: (home, env) => [
    { ...GEMINI_FILES, path: env.QWEN_HOME || join(home, '.qwen'), sessions: 'projects' },
  ],
  variables: () => /^(?:QWEN|OPENAI|DASHSCOPE|BAILIAN)_/,
  sandboxVariables: () => ({ QWEN_SANDBOX: 'false' }),
  reads: (home) => [join(home, '.agents')],
  instructions: ['QWEN.md', 'AGENTS.md'],
  projectSettings: ['.qwen', '.mcp.json'],
  sessionName: idIn,
};

export const OPENCODE_HOME: AgentHome = {
  folders: (home, env) => [
    {
      path: join(configHome(home, env), 'opencode'),
      settings: ['*.json', '*.jsonc', '*.md', 'agent*', 'command*', 'plugin*', 'skill*', 'tool*'],
      // It keeps nothing private here, and settings can name any of it.
      extensions: ['*', '!.*', '!*lock*'],
      fileKeys: ['instructions'],
    },
    { path: join(dataHome(home, env), 'opencode'), logins: ['auth.json', 'mcp-auth.json'] },
    { path: join(stateHome(home, env), 'opencode'), extensions: ['model.json'] },
  ],
  // It takes the key of whichever provider has one.
  variables: () =>
    /^OPENCODE_|^(?:ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_GENERATIVE_AI|GROQ|XAI|MISTRAL|DEEPSEEK)_API_KEY$/,
  reads: (home, env) => [
    ...['.agents', '.claude/CLAUDE.md', '.claude/skills'].map((path) => join(home, path)),
    env.OPENCODE_CONFIG ?? '',
  ],
  instructions: ['AGENTS.md'],
  projectSettings: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  sessionName: idIn,
  sessionTransfer: { export: ['export'], import: ['import'] },
};

export const COPILOT_HOME: AgentHome = {
  folders(home, env) {
    const path = env.COPILOT_HOME || join(home, '.copilot');
    return [
      {
        path,
        settings: [
          'settings.json',
          '*-config.json',
          '*.md',
          'instructions',
          'hooks',
          'agents',
          'skills',
        ],
        extensions: ['installed-plugins'],
        copies: { 'config.json': join(path, 'config.json') },
        sessions: 'session-state',
      },
    ];
  },
  // It unpacks itself into a cache, which must be the sandbox's own to be writable.
  variables: () => /^COPILOT_(?!(?:PKG_)?CACHE_HOME$)|^(?:GH|GITHUB)_(?:TOKEN|HOST)$/,
  reads: (home) => [join(home, '.agents')],
  projectSettings: ['.github/copilot', '.github/hooks', '.github/mcp.json', '.mcp.json'],
  sessionName: idIn,
};

/** Most agents name their folders and variables after themselves. */
export function homeByName(name: string, program: string): AgentHome {
  const settings = ['config*', 'settings*', 'auth*', 'credentials*', 'secrets*', '*.md', '.env'];
  return {
    folders: (home, env) =>
      [
        join(home, `.${name}`),
        ...[configHome, dataHome, stateHome].map((folder) => join(folder(home, env), name)),
      ].map((path) => ({ path, settings, sessions: '.' })),
    variables: () => new RegExp(`^${name.toUpperCase()}_`),
    projectSettings: [`.${name}`, `.${basename(program)}`],
    sessionName: idIn,
  };
}
