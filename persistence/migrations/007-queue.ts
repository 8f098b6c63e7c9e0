import type { Database } from '../driver.js';

/** The queue, and what a task was asked, came after, changed, and was told by its check. */
export function addQueue(database: Database): void {
  database.exec(`
    CREATE TABLE queue (
      task_id TEXT PRIMARY KEY REFERENCES tasks (task_id) ON DELETE CASCADE,
      request_json TEXT NOT NULL,
      waiting_for TEXT NOT NULL
    );
    ALTER TABLE task_details ADD COLUMN after_task_id TEXT;
    ALTER TABLE task_details ADD COLUMN check_json TEXT;
    ALTER TABLE task_details ADD COLUMN changes_json TEXT;
    CREATE TABLE prompts (
      task_id TEXT PRIMARY KEY REFERENCES tasks (task_id) ON DELETE CASCADE,
      prompt TEXT NOT NULL
    );
  `);
}
