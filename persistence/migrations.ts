import type { Database } from './driver.js';
import { adoptPythonTables } from './python-tables.js';

/** The step from each format to the next, from format 1 on. Never change a released one. */
const STEPS = [
  // 2: new columns go in a table of their own, so that the Python ServerFS's tables do not change.
  `CREATE TABLE task_details (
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
   CREATE INDEX tasks_completed ON tasks (completed_at);`,

  // 3: what a task was asked for beyond a model, what it warned of, and how a command ended.
  `ALTER TABLE task_details ADD COLUMN requested_effort TEXT;
   ALTER TABLE task_details ADD COLUMN warnings_json TEXT;
   ALTER TABLE task_details ADD COLUMN exit_code INTEGER;`,

  // 4: which folder a task ran in, whatever has its path later. Earlier tasks have only the path.
  'ALTER TABLE task_details ADD COLUMN folder_id TEXT;',

  // 5: private copies. A copy has the id of the first task that ran in it.
  `CREATE TABLE copies (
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
   CREATE INDEX task_details_copy ON task_details (copy_id) WHERE copy_id IS NOT NULL;`,

  // 6: a copy's loans, the queue, checks and prompts. A copy that format 5 removed on a discard is
  // `discarded` now, since the history still has its files.
  `ALTER TABLE copies ADD COLUMN layout_json TEXT;
   ALTER TABLE copies ADD COLUMN acted_at TEXT;
   ALTER TABLE copies ADD COLUMN is_untouched INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE copies ADD COLUMN is_edited INTEGER NOT NULL DEFAULT 0;
   UPDATE copies SET state = 'discarded' WHERE state IN ('removing', 'gone');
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
   );`,
];

export const FORMAT = STEPS.length + 1;

export const formatOf = (database: Database): number =>
  Number(database.pragma('user_version', { simple: true }));

/** One transaction, so that a crash or a full disk leaves the old format whole. */
export function migrate(database: Database): void {
  const format = formatOf(database);
  if (format === FORMAT) return;
  database.transaction(() => {
    if (format === 0) adoptPythonTables(database);
    for (const step of STEPS.slice(Math.max(format - 1, 0))) database.exec(step);
    database.pragma(`user_version = ${FORMAT}`);
  })();
}
