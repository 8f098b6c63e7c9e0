import type { Environment } from '../contract/environment.js';
import { type BridgeConfig, readBridgeConfig } from './bridge-config.js';
import { bridgeSettings } from './bridge-settings.js';
import { configWorkdirs } from './config-workdirs.js';
import { readEnvironment } from './environment.js';
import type { Flags } from './flags.js';
import { type LogLevel, readLogLevel } from './log-level.js';
import { resolvePath } from './paths.js';
import { standalonePaths } from './private-paths.js';
import type { BridgeSettings } from './settings.js';
import { SettingsError } from './settings-error.js';
import { unknownVariableNotices } from './variables.js';
import { readWorkdirs } from './workdirs.js';

export interface StandaloneBridge {
  readonly bridge: BridgeSettings;
  readonly logLevel: LogLevel;
  /** Sentences about settings that have no effect. */
  readonly notices: readonly string[];
}

/** The settings of a Bridge that runs alone: from `--config`, or from what `serve` would read. */
export function readBridgeSettings(flags: Flags, own: Environment = process.env): StandaloneBridge {
  const env = readEnvironment(flags.envFile, own);
  const json = flags.config === undefined ? undefined : readConfig(flags.config, flags, env);
  const paths = standalonePaths(flags, env, json);
  const workdirs = json ? configWorkdirs(json, env, paths) : readWorkdirs(flags, env, paths);
  return {
    bridge: bridgeSettings(flags, { env, json }, paths, workdirs),
    logLevel: readLogLevel(env),
    notices: unknownVariableNotices(env),
  };
}

function readConfig(file: string, flags: Flags, env: Environment): BridgeConfig {
  const { dirs, write, hidden, command, agents } = flags;
  if (dirs?.length || write || hidden || command || agents !== undefined) {
    throw new SettingsError(
      '--config names the workdirs, so it cannot be used with DIR, --write, --hidden, --command or --agents.',
    );
  }
  return readBridgeConfig(resolvePath(file, env));
}
