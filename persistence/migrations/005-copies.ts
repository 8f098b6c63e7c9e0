import type { Database } from '../driver.js';

/** The private copies of isolated tasks. A copy has the id of the first task that ran in it. */
export function addCopies(database: Database): void {
  database.exec(`
    CREATE TABLE copies (
      copy_id TEXT PRIMARY KEY REFERENCES tasks (task_id) ON DELETE CASCADE,
      scope TEXT NOT NULL,
      root_path TEXT NOT NULL,
      state TEXT NOT NULL DEFAULT 'preparing',
      size_bytes INTEGER NOT NULL DEFAULT 0,
      lacks TEXT,
      applies_json TEXT NOT NULL DEFAULT '[]'
    );
    CREATE INDEX copies_on_disk ON copies (copy_id) WHERE state != 'gone';
    ALTER TABLE task_details ADD COLUMN copy_id TEXT;
    CREATE INDEX task_details_copy ON task_details (copy_id) WHERE copy_id IS NOT NULL;
  `);
}
