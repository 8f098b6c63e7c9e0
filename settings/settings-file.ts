import { readFileSync } from 'node:fs';
import { messageOf, systemCodeOf } from '../contract/errors.js';
import { SettingsError } from './settings-error.js';

/** The text of the file that `flag` names, without its BOM. */
export function readSettingsFile(flag: string, path: string): string {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
    // UTF-16 without a BOM is valid UTF-8, with a NUL beside every letter.
    if (text.includes('\0')) throw new Error(NOT_UTF8);
    return text;
  } catch (error) {
    const cause = CAUSES[systemCodeOf(error) ?? ''] ?? messageOf(error);
    throw new SettingsError(`${flag} ${path}: ${cause}`);
  }
}

const NOT_UTF8 = 'the file has another encoding, such as UTF-16 or Windows-1252. Save it as UTF-8.';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'no such file.',
  EISDIR: 'this is a folder, not a file.',
  EACCES: 'this user may not read the file.',
  ERR_ENCODING_INVALID_ENCODED_DATA: NOT_UTF8,
};
