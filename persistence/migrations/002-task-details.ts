import type { Database } from '../driver.js';

/** New columns go in a table of their own, so that the Python ServerFS's tables do not change. */
export function addTaskDetails(database: Database): void {
  database.exec(`
    CREATE TABLE task_details (
      task_id TEXT PRIMARY KEY REFERENCES tasks (task_id) ON DELETE CASCADE,
      workdir_root TEXT NOT NULL,
      title TEXT,
      settled INTEGER NOT NULL DEFAULT 0,
      last_activity TEXT,
      last_activity_at TEXT,
      usage_json TEXT,
      state_path_json TEXT,
      partial_response TEXT
    );
    CREATE INDEX task_details_unsettled ON task_details (task_id) WHERE settled = 0;
    CREATE INDEX tasks_status ON tasks (status);
    CREATE INDEX tasks_workdir ON tasks (workdir_alias);
    CREATE INDEX tasks_workdir_status ON tasks (workdir_alias, status);
    CREATE INDEX tasks_completed ON tasks (completed_at);
  `);
}
