import type { Database } from '../driver.js';

/** Which folder a task ran in, whatever has its path later. Earlier tasks have only the path. */
export function addFolderId(database: Database): void {
  database.exec('ALTER TABLE task_details ADD COLUMN folder_id TEXT');
}
