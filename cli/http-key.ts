import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiKey } from '../contract/settings/values.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { unlessCode } from '../linux/unless.js';
import { writeWholeSync } from '../linux/write-whole.js';
import { SettingsError } from '../settings/settings-error.js';

export const keyFileIn = (stateDir: string): string => join(stateDir, 'http-api-key');

/** The bearer key kept in the state folder, which the first start makes. */
export function readOrCreateKey(stateDir: string): { key: string; file: string } {
  ensurePrivateDir(stateDir, 'STATE_UNUSABLE');
  const file = keyFileIn(stateDir);
  if (!existsSync(file)) createKey(file);
  chmodSync(file, 0o600);
  const key = readFileSync(file, 'utf8').trim();
  if (!apiKey.safeParse(key).success) {
    throw new SettingsError(
      `${file} must hold one key, in ASCII without spaces. Delete it to get a new one.`,
    );
  }
  return { key, file };
}

/** Of two servers that start at once, the second reads the first one's key. */
function createKey(file: string): void {
  unlessCode(['EEXIST'], () =>
    writeWholeSync(file, `${randomBytes(32).toString('base64url')}\n`, { isNew: true }),
  );
}
