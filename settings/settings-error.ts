/** A wrong flag, variable or config key. The message names it, and the command exits with 2. */
export class SettingsError extends Error {
  override readonly name = 'SettingsError';
}
