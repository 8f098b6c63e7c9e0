import { messageOf, ServerFsError } from '../contract/errors.js';
import { SettingsError } from '../settings/settings-error.js';
import { printLine } from './print-line.js';

/** Ends the command with one line: status 2 for a bad setting, 1 for anything else. */
export function exitWithError(error: unknown): never {
  printLine(error instanceof ServerFsError ? `${error.code}: ${error.message}` : messageOf(error));
  process.exit(error instanceof SettingsError ? 2 : 1);
}
