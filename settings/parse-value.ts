import type { Value } from '../contract/settings/values.js';
import { SettingsError } from './settings-error.js';

/** Parses what the user typed for `setting`. An error does not repeat a key or a URL, which may be secret. */
export function parseValue<T>(setting: string, typed: string, value: Value<T>): T {
  const parsed = value.safeParse(typed);
  if (parsed.success) return parsed.data;
  const shown = /_(?:KEY|URL)$/.test(setting) ? '' : `, not ${JSON.stringify(typed.slice(0, 80))}`;
  throw new SettingsError(`${setting} ${parsed.error.issues[0]?.message}${shown}.`);
}
