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
  PRAGMA page_size = 16384;
  PRAGMA auto_vacuum = INCREMENTAL;
  PRAGMA journal_mode = WAL;
  BEGIN IMMEDIATE;
  -- An object without bytes is a file in large/.
  CREATE TABLE IF NOT EXISTS objects (hash TEXT PRIMARY KEY, size INTEGER NOT NULL, bytes BLOB);
  CREATE INDEX IF NOT EXISTS large_objects ON objects (size) WHERE bytes IS NULL;
  CREATE TABLE IF NOT EXISTS changes (
    record TEXT NOT NULL,
    id TEXT AS (record ->> 'id') UNIQUE,
    made_at INTEGER AS (record ->> 'madeAt') UNIQUE,
    parent_id TEXT AS (record ->> 'parentId'),
    task_id TEXT AS (record ->> 'taskId')
  );
  CREATE INDEX IF NOT EXISTS by_parent ON changes (parent_id, made_at) WHERE parent_id NOT NULL;
  CREATE INDEX IF NOT EXISTS by_task ON changes (task_id, made_at) WHERE task_id NOT NULL;
  CREATE INDEX IF NOT EXISTS unfinished ON changes (made_at) WHERE NOT record ->> 'isFinished';
  PRAGMA user_version = ${FORMAT};
  COMMIT;`;
