import type { Flags } from '../../settings/flags.js';
import { readBridgeSettings, type StandaloneBridge } from '../../settings/read-bridge-settings.js';
import type { Environment } from '../../settings/settings.js';
import { SettingsError } from '../../settings/settings-error.js';

/** The settings of `serverfs bridge`. A Bridge that was told nothing at all is a mistake. */
export function readStandalone(flags: Flags, env?: Environment): StandaloneBridge {
  const settings = readBridgeSettings(flags, env);
  if (flags.config !== undefined || settings.bridge.workdirs.length > 0) return settings;
  throw new SettingsError(
    'the Bridge has no workdir. Pass --env-file FILE, --config FILE, or DIR with --agents.',
  );
}
