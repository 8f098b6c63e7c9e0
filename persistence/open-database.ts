import { chmodSync, existsSync, lstatSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, ServerFsError, systemCodeOf } from '../contract/errors.js';
import { type Database, loadSqlite } from './driver.js';
import { FORMAT, formatOf, migrate } from './migrations.js';

const BUSY_TIMEOUT_MS = 5000;

export const databasePath = (stateDir: string): string => join(stateDir, 'state.sqlite3');

/** Opens, creates or upgrades the task database. One that it refuses is left as it was. */
export function openDatabase(stateDir: string): Database {
  const Sqlite = loadSqlite();
  const path = databasePath(stateDir);
  let database: Database | undefined;
  try {
    ensureRegularFile(path);
    // The check is read-only, because closing a writable connection copies the write-ahead log into
    // the file. But only a writable one can roll back a journal left by a killed first start.
    const readonly = !existsSync(`${path}-journal`);
    assertUsable(new Sqlite(path, { readonly, timeout: BUSY_TIMEOUT_MS }));
    database = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
    migrate(database);
    chmodSync(path, 0o600);
    database.pragma('journal_mode = WAL');
    database.pragma('synchronous = NORMAL');
    database.pragma('foreign_keys = ON');
    return database;
  } catch (error) {
    database?.close();
    throw new ServerFsError('STATE_UNUSABLE', `${path} cannot be used: ${explain(error)}`, {
      cause: error,
    });
  }
}

function ensureRegularFile(path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  else if (!stats.isFile()) throw new Error('it is not a regular file');
}

function assertUsable(reader: Database): void {
  try {
    const version = formatOf(reader);
    if (version > FORMAT) {
      throw new ServerFsError(
        'STATE_UNUSABLE',
        `a newer ServerFS wrote it (format ${version}; this release reads up to ${FORMAT}). Upgrade ServerFS, or use another state folder.`,
      );
    }
    if (reader.pragma('quick_check(1)', { simple: true }) !== 'ok')
      throw new Error('it is corrupt');
  } finally {
    reader.close();
  }
}

/** `SQLITE_IOERR_SHMSIZE` means that the index of the write-ahead log could not grow. */
const NO_ROOM = ['SQLITE_FULL', 'SQLITE_IOERR_SHMSIZE', 'ENOSPC'];

function explain(error: unknown): string {
  if (error instanceof ServerFsError) return error.message;
  if (NO_ROOM.includes(systemCodeOf(error) ?? '')) {
    return 'its disk is full. Nothing was lost: free some space and start again.';
  }
  return `${messageOf(error)}. It was left untouched: restore it from a backup, or move it away to start with no task history.`;
}
