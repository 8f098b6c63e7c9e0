import type { Environment } from '../contract/environment.js';
import { readBridgeConfig } from './bridge-config.js';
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
  const logLevel = readLogLevel(env);
  if (flags.config !== undefined) return { logLevel, ...fromConfig(flags.config, flags, env) };

  const paths = standalonePaths(flags, env);
  const bridge = bridgeSettings(flags, { env }, paths, readWorkdirs(flags, env, paths));
  return { bridge, logLevel, notices: unknownVariableNotices(env) };
}

function fromConfig(
  file: string,
  flags: Flags,
  env: Environment,
): Omit<StandaloneBridge, 'logLevel'> {
  if (
    flags.dirs?.length ||
    flags.write ||
    flags.hidden ||
    flags.command ||
    flags.agents !== undefined
  ) {
    throw new SettingsError(
      '--config names the workdirs, so it cannot be used with DIR, --write, --hidden, --command or --agents.',
    );
  }
  const json = readBridgeConfig(resolvePath(file, env));
  const paths = standalonePaths(flags, env, json);
  return {
    bridge: bridgeSettings(flags, { env, json }, paths, configWorkdirs(json, env, paths)),
    notices: unknownVariableNotices(env),
  };
}
