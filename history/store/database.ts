import { join } from 'node:path';
import { ensurePrivateDir } from '../../linux/private-dir.js';
import { type Database, loadSqlite } from '../../persistence/driver.js';
import { HistoryFailure } from '../failures.js';

const FORMAT = 1;
const BUSY_TIMEOUT_MS = 10_000;

export const databaseIn = (dir: string): string => join(dir, 'history.sqlite3');

/** Opens or creates the history's own database, which every process of a state folder shares. */
export function openDatabase(dir: string): Database {
  ensurePrivateDir(dir, 'STATE_UNUSABLE');
  ensurePrivateDir(join(dir, 'large'), 'STATE_UNUSABLE');
  const database = new (loadSqlite())(databaseIn(dir), { timeout: BUSY_TIMEOUT_MS });
  try {
    const format = Number(database.pragma('user_version', { simple: true }));
    if (format > FORMAT) throw new HistoryFailure('a newer ServerFS wrote the history');
    if (format < FORMAT) database.exec(SCHEMA);
    database.pragma('synchronous = NORMAL');
    database.pragma(`journal_size_limit = ${2 ** 23}`);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

const SCHEMA = `
  PRAGMA auto_vacuum = INCREMENTAL;
  PRAGMA journal_mode = WAL;
  BEGIN IMMEDIATE;
  -- An object without bytes is a file in large/.
  CREATE TABLE IF NOT EXISTS objects (hash TEXT PRIMARY KEY, size INTEGER NOT NULL, bytes BLOB);
  CREATE INDEX IF NOT EXISTS large_objects ON objects (size) WHERE bytes IS NULL;
  CREATE TABLE IF NOT EXISTS changes (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    parent_id TEXT,
    task_id TEXT,
    root TEXT NOT NULL,
    used_at INTEGER NOT NULL,
    is_pinned INTEGER NOT NULL,
    is_finished INTEGER NOT NULL,
    is_baseline INTEGER NOT NULL,
    facts TEXT NOT NULL
  );
  CREATE INDEX IF NOT EXISTS changes_by_parent ON changes (parent_id) WHERE parent_id NOT NULL;
  CREATE INDEX IF NOT EXISTS changes_by_task ON changes (task_id) WHERE task_id NOT NULL;
  CREATE INDEX IF NOT EXISTS unfinished_changes ON changes (root) WHERE NOT is_finished;
  CREATE INDEX IF NOT EXISTS baselines ON changes (root) WHERE is_baseline;
  PRAGMA user_version = ${FORMAT};
  COMMIT;`;
