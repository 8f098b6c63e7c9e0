import type { Database } from './driver.js';

/** Columns that the Python ServerFS gained over its releases, so an old database may lack any. */
const LATER_COLUMNS = [
  ['tasks', 'requested_model', 'TEXT'],
  ['tasks', 'deadline_at', 'TEXT'],
  ['tasks', 'correlation_id', 'TEXT'],
  ['tasks', 'idempotency_key', 'TEXT'],
  ['tasks', 'request_fingerprint', 'TEXT'],
  ['tasks', 'result_storage', "TEXT NOT NULL DEFAULT 'inline'"],
  ['tasks', 'result_size_bytes', 'INTEGER'],
  ['tasks', 'result_sha256', 'TEXT'],
  ['tasks', 'manifest_json', 'TEXT'],
  ['tasks', 'manifest_sha256', 'TEXT'],
  ['tasks', 'event_count', 'INTEGER NOT NULL DEFAULT 0'],
  ['pending_requests', 'expires_at', 'TEXT'],
] as const;

/** Format 1: creates the tables of ServerFS MCP 0.9.0, or brings an earlier database up to them. */
export function adoptPythonTables(database: Database): void {
  database.exec(`
    CREATE TABLE IF NOT EXISTS tasks (
      task_id TEXT PRIMARY KEY,
      runtime TEXT NOT NULL,
      workdir_alias TEXT NOT NULL,
      workdir_slot INTEGER NOT NULL,
      relative_cwd TEXT NOT NULL,
      profile TEXT NOT NULL,
      status TEXT NOT NULL,
      created_at TEXT NOT NULL,
      started_at TEXT,
      updated_at TEXT NOT NULL,
      completed_at TEXT,
      continue_from_task_id TEXT,
      native_session_id TEXT,
      native_turn_id TEXT,
      final_response TEXT,
      error_code TEXT,
      error_message TEXT,
      pending_request_id TEXT
    );
    CREATE TABLE IF NOT EXISTS events (
      event_id INTEGER PRIMARY KEY AUTOINCREMENT,
      task_id TEXT NOT NULL REFERENCES tasks (task_id) ON DELETE CASCADE,
      event_type TEXT NOT NULL,
      payload_json TEXT NOT NULL,
      created_at TEXT NOT NULL
    );
    CREATE TABLE IF NOT EXISTS pending_requests (
      request_id TEXT PRIMARY KEY,
      task_id TEXT NOT NULL REFERENCES tasks (task_id) ON DELETE CASCADE,
      kind TEXT NOT NULL,
      status TEXT NOT NULL,
      payload_json TEXT NOT NULL,
      created_at TEXT NOT NULL,
      resolved_at TEXT,
      resolution_json TEXT
    );
    CREATE INDEX IF NOT EXISTS events_task_cursor ON events (task_id, event_id);
    CREATE INDEX IF NOT EXISTS pending_requests_task ON pending_requests (task_id, status);
  `);

  const findColumn = database.prepare('SELECT 1 FROM pragma_table_info(?) WHERE name = ?');
  const missing = LATER_COLUMNS.filter(([table, column]) => !findColumn.get(table, column));
  for (const [table, column, type] of missing) {
    database.exec(`ALTER TABLE ${table} ADD COLUMN ${column} ${type}`);
  }

  database.exec(`
    CREATE UNIQUE INDEX IF NOT EXISTS tasks_idempotency_key ON tasks (idempotency_key)
    WHERE idempotency_key IS NOT NULL
  `);
}
