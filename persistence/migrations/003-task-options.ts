import type { Database } from '../driver.js';

/** What a task was asked for beyond a model, what it warned of, and how a command ended. */
export function addTaskOptions(database: Database): void {
  database.exec(`
    ALTER TABLE task_details ADD COLUMN requested_effort TEXT;
    ALTER TABLE task_details ADD COLUMN warnings_json TEXT;
    ALTER TABLE task_details ADD COLUMN exit_code INTEGER;
  `);
}
