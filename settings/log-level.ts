import type { Environment } from '../contract/environment.js';
import type { ValueOf } from '../contract/settings/setting.js';
import { readSetting } from './read-setting.js';
import { LOG } from './table/server.js';

export type LogLevel = ValueOf<typeof LOG.level>;

export const readLogLevel = (env: Environment): LogLevel => readSetting(LOG.level, { env });
