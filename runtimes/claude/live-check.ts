import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../contract/environment.js';
import { userFiles } from '../agent-sdk/user-files.js';
import type { LiveCheck } from '../live-check.js';

export const createLiveCheck = (env: Environment): LiveCheck =>
  userFiles(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude'), '.claude');
