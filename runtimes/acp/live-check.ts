import { homedir } from 'node:os';
import type { Environment } from '../../contract/environment.js';
import type { LiveCheck } from '../live-check.js';
import type { AcpAgent } from './agent.js';

export const createLiveCheck = (agent: AcpAgent, env: Environment): LiveCheck => ({
  settingsFiles: (project) => agent.settingsFiles?.(env.HOME || homedir(), project, env) ?? [],
  sessions: {
    keptBecause: `The sessions of this run stay in the history of ${agent.provider.title}.`,
  },
});
