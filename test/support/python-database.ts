import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadSqlite } from '../../persistence/driver.js';
import { databasePath } from '../../persistence/open-database.js';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

export const OLD_IDS = {
  succeeded: `agt_${'1'.repeat(24)}`,
  spooled: `agt_${'2'.repeat(24)}`,
  waiting: `agt_${'3'.repeat(24)}`,
  overdue: `agt_${'4'.repeat(24)}`,
  request: `req_${'5'.repeat(24)}`,
};
export const OLD_PROMPT = 'Fix the build.';

/** A state folder as that release of the Python ServerFS documents it, with tasks in `app`. */
export function writePythonDatabase(stateDir: string, release: '0.8.0' | '0.9.0') {
  const hasModels = release === '0.9.0';
  mkdirSync(join(stateDir, 'results'), { recursive: true, mode: 0o700 });
  writeFileSync(join(stateDir, 'results', `${OLD_IDS.spooled}.txt`), 'préface and the rest');
  const database = new (loadSqlite())(databasePath(stateDir));
  database.pragma('journal_mode = WAL');
  database.exec(schema(hasModels));

  // Stored times may lack their fraction.
  const inHours = (hours: number) =>
    `${new Date(Date.now() + hours * 3_600_000).toISOString().slice(0, 19)}Z`;
  const insert = (table: string, row: object) =>
    database
      .prepare(
        `INSERT INTO ${table} (${Object.keys(row).join()}) VALUES (${Object.keys(row)
          .map(() => '?')
          .join()})`,
      )
      .run(Object.values(row));
  const addTask = (row: object) =>
    insert('tasks', {
      runtime: 'codex',
      workdir_alias: 'app',
      workdir_slot: 1,
      relative_cwd: '',
      profile: 'workspace-write',
      created_at: inHours(-3),
      updated_at: inHours(-2),
      deadline_at: inHours(1),
      ...row,
    });

  const manifest = `{"schema_version":${hasModels ? 2 : 1}}`;
  const model = hasModels ? '"requested_model":"Qwen/通义 3",' : '';
  addTask({
    task_id: OLD_IDS.succeeded,
    status: 'succeeded',
    completed_at: inHours(-2),
    idempotency_key: 'old-key',
    request_fingerprint: sha256(
      `{"continue_from_task_id":null,"correlation_id":null,"path":"","profile":"workspace-write","prompt_sha256":"${sha256(OLD_PROMPT)}",${model}"runtime":"codex","workdir":"app"}`,
    ),
    native_session_id: 'old-session',
    final_response: '完成',
    result_size_bytes: 6,
    result_sha256: sha256('完成'),
    manifest_json: manifest,
    manifest_sha256: sha256(manifest),
    event_count: 1,
    ...(hasModels && { requested_model: 'Qwen/通义 3' }),
  });
  addTask({
    task_id: OLD_IDS.spooled,
    status: 'succeeded',
    completed_at: inHours(-2),
    final_response: 'pré',
    result_storage: 'spool',
    result_size_bytes: 21,
  });
  addTask({
    task_id: OLD_IDS.waiting,
    status: 'waiting_for_approval',
    native_session_id: 's',
    pending_request_id: OLD_IDS.request,
  });
  addTask({ task_id: OLD_IDS.overdue, status: 'running', deadline_at: inHours(-1) });
  insert('events', {
    event_id: 41,
    task_id: OLD_IDS.succeeded,
    event_type: 'task.started',
    payload_json: '{"runtime":"codex"}',
    created_at: inHours(-3),
  });
  insert('pending_requests', {
    request_id: OLD_IDS.request,
    task_id: OLD_IDS.waiting,
    kind: 'approval',
    status: 'pending',
    payload_json: '{}',
    created_at: inHours(-2),
  });
  return database;
}

const schema = (hasModels: boolean) => `
  CREATE TABLE tasks (
    task_id TEXT PRIMARY KEY, runtime TEXT NOT NULL, workdir_alias TEXT NOT NULL,
    workdir_slot INTEGER NOT NULL, relative_cwd TEXT NOT NULL, profile TEXT NOT NULL,
    ${hasModels ? 'requested_model TEXT,' : ''} status TEXT NOT NULL, created_at TEXT NOT NULL,
    started_at TEXT, updated_at TEXT NOT NULL, completed_at TEXT, deadline_at TEXT,
    continue_from_task_id TEXT, correlation_id TEXT, idempotency_key TEXT, request_fingerprint TEXT,
    native_session_id TEXT, native_turn_id TEXT, final_response TEXT,
    result_storage TEXT NOT NULL DEFAULT 'inline', result_size_bytes INTEGER, result_sha256 TEXT,
    manifest_json TEXT, manifest_sha256 TEXT, error_code TEXT, error_message TEXT,
    pending_request_id TEXT, event_count INTEGER NOT NULL DEFAULT 0);
  CREATE TABLE events (
    event_id INTEGER PRIMARY KEY AUTOINCREMENT, task_id TEXT NOT NULL, event_type TEXT NOT NULL,
    payload_json TEXT NOT NULL, created_at TEXT NOT NULL,
    FOREIGN KEY (task_id) REFERENCES tasks (task_id) ON DELETE CASCADE);
  CREATE TABLE pending_requests (
    request_id TEXT PRIMARY KEY, task_id TEXT NOT NULL, kind TEXT NOT NULL, status TEXT NOT NULL,
    payload_json TEXT NOT NULL, created_at TEXT NOT NULL, expires_at TEXT, resolved_at TEXT,
    resolution_json TEXT, FOREIGN KEY (task_id) REFERENCES tasks (task_id) ON DELETE CASCADE);
  CREATE INDEX events_task_cursor ON events (task_id, event_id);
  CREATE INDEX pending_requests_task ON pending_requests (task_id, status);
  CREATE UNIQUE INDEX tasks_idempotency_key ON tasks (idempotency_key) WHERE idempotency_key IS NOT NULL;
`;
