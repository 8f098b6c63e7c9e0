import { join } from 'node:path';
import type { Environment } from '../../contract/environment.js';
import type { RuntimeDefinition } from '../definition.js';
import { ALL_CAPABILITIES, whenAskedFor } from '../definition.js';
import { QODER } from './about.js';

const qoderFolder = (home: string, env: Environment): string =>
  env.QODER_CONFIG_DIR || join(env.QODER_CLI_HOME || home, env.QODER_CONFIG_DIR_NAME || '.qoder');

const qoder: RuntimeDefinition = {
  name: 'qoder',
  provider: QODER,
  command: 'qodercli',
  isAlwaysListed: true,
  capabilities: { ...ALL_CAPABILITIES, live_steer: false },
  routingHint: whenAskedFor(QODER.title),
  ownFiles: ['.qoder', '.qoder.json', '.agents', '.mcp.json', 'AGENTS.md', 'AGENTS.local.md'],
  home: {
    folders: (home, env) => [
      {
        path: qoderFolder(home, env),
        settings: ['settings*.json', 'AGENTS.md', 'rules', 'agents', 'commands', 'hooks', 'skills'],
        extensions: ['plugins', 'bin'],
        loginFolders: ['.auth'],
        sessions: 'projects',
      },
    ],
    variables: () => /^QODER_/,
    reads: (home) => [join(home, '.agents')],
    instructions: ['AGENTS.md', 'AGENTS.local.md'],
    projectSettings: ['.qoder', '.mcp.json'],
    fileVariables: ['QODER_SDK_AUTH_PAYLOAD_FILE'],
  },
  live: {
    settingsFiles: ['settings.json', 'settings.local.json'],
    hasSessionsByProject: true,
    mayRefuseDefaultModel: true,
    ownListing: {
      title: 'The ids are in qodercli --list-models',
      load: () => import('./own-listing.js'),
    },
  },
  loadAdapter: async (settings, env) => (await import('./adapter.js')).createAdapter(settings, env),
};

export const definitions = [qoder];
