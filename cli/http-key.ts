import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { systemCodeOf } from '../contract/errors.js';
import { apiKey } from '../contract/settings/values.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { SettingsError } from '../settings/settings-error.js';

/** The bearer key kept in the state folder, which the first start makes. */
export function readOrCreateKey(stateDir: string): { key: string; file: string } {
  ensurePrivateDir(stateDir, 'STATE_UNUSABLE');
  const file = join(stateDir, 'http-api-key');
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

/** The key file appears whole, by a hard link, so two servers that start at once get the same key. */
function createKey(file: string): void {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, `${randomBytes(32).toString('base64url')}\n`, { mode: 0o600 });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
}
