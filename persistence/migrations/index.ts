import type { Database } from '../driver.js';
import { adoptTaskTables } from './001-task-tables.js';
import { addTaskDetails } from './002-task-details.js';
import { addTaskOptions } from './003-task-options.js';
import { addFolderId } from './004-folder-id.js';
import { addCopies } from './005-copies.js';
import { addCopyLayout } from './006-copy-layout.js';
import { addQueue } from './007-queue.js';

/** `user_version` counts how many of these have run. Add to the end; never change a released one. */
export const MIGRATIONS: readonly ((database: Database) => void)[] = [
  adoptTaskTables,
  addTaskDetails,
  addTaskOptions,
  addFolderId,
  addCopies,
  addCopyLayout,
  addQueue,
];

export const schemaVersion = (database: Database): number =>
  Number(database.pragma('user_version', { simple: true }));

/** One transaction, so that a crash or a full disk leaves the old format whole. */
export function migrate(database: Database): void {
  const pending = MIGRATIONS.slice(schemaVersion(database));
  if (pending.length === 0) return;
  database.transaction(() => {
    for (const migration of pending) migration(database);
    database.pragma(`user_version = ${MIGRATIONS.length}`);
  })();
}
