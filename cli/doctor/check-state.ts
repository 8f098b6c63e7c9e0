import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdtempSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../contract/errors.js';
import { loadSqlite } from '../../persistence/driver.js';
import { databasePath, openDatabase } from '../../persistence/open-database.js';
import { nearestExisting } from '../../settings/paths.js';
import { type Finding, fail, failWith, ok } from './finding.js';

/** A folder that the Bridge keeps to itself must be this user's, or be one that they can make. */
export function checkOwnFolder(check: string, path: string): Finding {
  const remedy = 'Run as its owner, or name a real folder of your own in the settings.';
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) return fail(check, `${path} is a link or a file.`, remedy);
    if (stats && stats.uid !== process.geteuid?.()) {
      return fail(check, `${path} belongs to user ${stats.uid}.`, remedy);
    }
    accessSync(nearestExisting(path), constants.W_OK | constants.X_OK);
    return ok(check, stats ? path : `${path} (made at the first start)`);
  } catch (error) {
    return fail(check, `${path} cannot be made or written: ${messageOf(error)}.`, remedy);
  }
}

/** Opens and upgrades a copy, since even reading a database leaves files beside it. */
export function checkDatabase(stateDir: string): Finding {
  const scratch = mkdtempSync(join(tmpdir(), 'serverfs-doctor-'));
  try {
    loadSqlite();
    const path = databasePath(stateDir);
    if (!existsSync(path)) return ok('sqlite', 'loads; there is no task database yet');
    for (const suffix of ['', '-wal'].filter((each) => existsSync(path + each))) {
      copyFileSync(path + suffix, databasePath(scratch) + suffix);
    }
    openDatabase(scratch).close();
    return ok('sqlite', `${path} is sound`);
  } catch (error) {
    const message = messageOf(error).replaceAll(scratch, () => stateDir);
    return failWith('sqlite', message, 'Make the database a regular file that this user can read.');
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
