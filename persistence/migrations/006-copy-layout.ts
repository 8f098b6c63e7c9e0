import type { Database } from '../driver.js';

/**
 * What a private copy is lent, and when it was last acted on. A copy that format 5 removed on a
 * discard is `discarded` now, since the history still has its files.
 */
export function addCopyLayout(database: Database): void {
  database.exec(`
    ALTER TABLE copies ADD COLUMN layout_json TEXT;
    ALTER TABLE copies ADD COLUMN acted_at TEXT;
    ALTER TABLE copies ADD COLUMN is_untouched INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE copies ADD COLUMN is_edited INTEGER NOT NULL DEFAULT 0;
    UPDATE copies SET state = 'discarded' WHERE state IN ('removing', 'gone');
  `);
}
