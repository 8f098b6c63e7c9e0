import type { Environment } from '../../contract/environment.js';
import type { Flags } from '../../settings/flags.js';
import { readBridgeSettings } from '../../settings/read-bridge-settings.js';
import { readServeSettings } from '../../settings/read-serve-settings.js';
import { SettingsError } from '../../settings/settings-error.js';

/** Never touched: settings only name the folders below it. */
export const HOME = '/nonexistent/home';

export const serveSettings = (flags: Flags, env: Environment = {}) =>
  readServeSettings(flags, { HOME, ...env });

export const bridgeSettings = (flags: Flags, env: Environment = {}) =>
  readBridgeSettings(flags, { HOME, ...env });

/** The message of the `SettingsError` that `read` must throw. */
export function refusal(read: () => unknown) {
  try {
    read();
  } catch (error) {
    if (error instanceof SettingsError) return error.message;
    throw error;
  }
  throw new Error('the settings were accepted');
}
