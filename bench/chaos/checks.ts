import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TERMINAL_STATUSES } from '../../contract/tasks.js';
import { databaseIn } from '../../history/store/database.js';
import { findSuspects } from '../../leases/suspects.js';
import { loadSqlite } from '../../persistence/driver.js';
import { databasePath } from '../../persistence/open-database.js';
import type { Site } from './site.js';

/** Longer than the slowest cleanup that the Bridge allows itself after a restart. */
const BUSY_LIMIT_MS = 30_000;

/** A workdir may be busy while an agent is being ended. Any other refusal is a failure. */
export async function onceFree<T>(write: () => Promise<T>) {
  const deadline = Date.now() + BUSY_LIMIT_MS;
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (!String(error).includes('WORKDIR_BUSY') || Date.now() > deadline) throw error;
    }
    await sleep(40);
  }
}

/** What must hold after every fault, whatever it disturbed. */
export async function checkSite(site: Site) {
  const { deployment, workdir } = site;
  const probe = { workdir: 'app', path: 'still-writable', content: '' };
  await onceFree(() => deployment.server.call('create_text_file', probe));
  assert.deepEqual(findSuspects(undefined, workdir), [], 'a process is left in the workdir');
  const litter = readdirSync(workdir).filter((name) => /^\.(?!serverfs-tmp-)/.test(name));
  assert.deepEqual(litter, [], `the workdir is littered with ${litter.join(' ')}`);
  const { tasks } = await deployment.server.call('list_agent_tasks', { status: 'active' });
  assert.deepEqual(tasks, [], 'a task has not ended');
  checkLedger(site);
  withWholeFile(databaseIn(join(site.stateDir, 'history')), () => {});
  deployment.assertAlive();
}

export const withWholeDatabase = <T>(stateDir: string, read: (rows: Rows) => T) =>
  withWholeFile(databasePath(stateDir), read);

function withWholeFile<T>(path: string, read: (rows: Rows) => T) {
  const database = new (loadSqlite())(path, { readonly: true });
  const rows: Rows = (sql, ...values) =>
    database
      .prepare(sql)
      .pluck()
      .all(...values);
  try {
    assert.deepEqual(rows('PRAGMA integrity_check'), ['ok'], 'the database is damaged');
    assert.deepEqual(rows('PRAGMA foreign_key_check'), [], 'a row has lost its task');
    return read(rows);
  } finally {
    database.close();
  }
}

/** The first column of each row. */
type Rows = (sql: string, ...values: string[]) => unknown[];

const endingOf = (status: string) => `task.${status === 'succeeded' ? 'completed' : status}`;
const ENDINGS = TERMINAL_STATUSES.map(endingOf);

function checkLedger({ stateDir, ledger }: Site) {
  withWholeDatabase(stateDir, (rows) => {
    const open = rows("SELECT request_id FROM pending_requests WHERE status = 'pending'");
    assert.deepEqual(open, [], 'a request outlived its task');
    for (const [id, status] of ledger) {
      const stored = rows('SELECT status FROM tasks WHERE task_id = ?', id);
      assert.deepEqual(stored, [status], `${id} was lost, or is no longer ${status}`);
      // What is later done with a task's work is added to its events.
      const events = rows(
        "SELECT event_type FROM events WHERE task_id = ? AND event_type NOT LIKE 'work.%' ORDER BY event_id",
        id,
      );
      const fromEnding = events.slice(events.findIndex((type) => ENDINGS.includes(String(type))));
      assert.deepEqual(fromEnding, [endingOf(status)], `${id} does not end with one ending`);
    }
  });
}
