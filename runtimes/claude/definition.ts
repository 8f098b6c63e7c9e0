import { join } from 'node:path';
import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';
import type { RuntimeDefinition } from '../definition.js';
import { ALL_CAPABILITIES, whenAskedFor } from '../definition.js';
import { CLAUDE, type ClaudeSettings, SETTINGS } from './about.js';

const folderOf = (home: string, env: Environment): string =>
  env.CLAUDE_CONFIG_DIR || join(home, '.claude');

const withSandbox = z.object({ sandbox: z.object({ enabled: z.literal(true) }) });

const claude: RuntimeDefinition<ClaudeSettings> = {
  name: 'claude',
  provider: CLAUDE,
  command: 'claude',
  isAlwaysListed: true,
  capabilities: ALL_CAPABILITIES,
  routingHint: whenAskedFor(CLAUDE.title),
  ownFiles: [
    '.claude',
    '.claude.json',
    '.claude-plugin',
    '.mcp.json',
    'CLAUDE.md',
    'CLAUDE.local.md',
  ],
  home: {
    folders: (home, env) => [
      {
        path: folderOf(home, env),
        settings: ['settings*.json', '*.md', 'rules', 'agents', 'commands', 'hooks', 'skills'],
        extensions: ['plugins', 'output-styles', 'local'],
        copies: { '.claude.json': join(env.CLAUDE_CONFIG_DIR || home, '.claude.json') },
        logins: ['.credentials.json'],
        sessions: 'projects',
        notesOn: (root) => `projects/${root.replaceAll(/[^a-zA-Z0-9]/g, '-')}/memory`,
      },
    ],
    variables: (env) =>
      new RegExp(
        [
          '^(?:ANTHROPIC|CLAUDE|DISABLE|MCP|BASH_(?:DEFAULT|MAX))_|^(?:MAX_\\w+_TOKENS|API_TIMEOUT_MS)$',
          ...(env.CLAUDE_CODE_USE_BEDROCK ? ['^AWS_'] : []),
          ...(env.CLAUDE_CODE_USE_VERTEX ? ['^(?:GOOGLE|VERTEX|CLOUD_ML)_'] : []),
        ].join('|'),
      ),
    // With this, `.claude.json` is in the folder too.
    sandboxVariables: (home, env) => ({ CLAUDE_CONFIG_DIR: folderOf(home, env) }),
    instructions: ['CLAUDE.md', 'CLAUDE.local.md'],
    projectSettings: ['.claude', '.claude.json', '.mcp.json'],
    hasOwnSandbox: (settings) => settings.some((each) => withSandbox.safeParse(each).success),
  },
  live: { settingsFiles: ['settings.json', 'settings.local.json'], hasSessionsByProject: true },
  settings: SETTINGS,
  loadAdapter: async (settings, env) => (await import('./adapter.js')).createAdapter(settings, env),
};

export const definitions = [claude];
