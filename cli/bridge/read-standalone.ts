import type { Environment } from '../../contract/environment.js';
import type { Flags } from '../../settings/flags.js';
import { readBridgeSettings, type StandaloneBridge } from '../../settings/read-bridge-settings.js';
import { SettingsError } from '../../settings/settings-error.js';

/** The settings of `serverfs bridge`. Throws if they name neither a config file nor a workdir. */
export function readStandalone(flags: Flags, env?: Environment): StandaloneBridge {
  const settings = readBridgeSettings(flags, env);
  if (flags.config !== undefined || settings.bridge.workdirs.length > 0) return settings;
  throw new SettingsError(
    'the Bridge has no workdir. Pass --env-file FILE, --config FILE, or DIR with --agents.',
  );
}
