import type { Environment } from './settings.js';
import { oneOf, readVariable } from './values.js';

/** From the least severe. */
export const LOG_LEVELS = ['DEBUG', 'INFO', 'WARNING', 'ERROR'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export const readLogLevel = (env: Environment): LogLevel =>
  readVariable(env, 'SERVERFS_LOG_LEVEL', oneOf(LOG_LEVELS)) ?? 'INFO';
