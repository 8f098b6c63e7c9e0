import assert from 'node:assert/strict';
import { cpSync, rmSync } from 'node:fs';
import { OLD_IDS, writePythonDatabase } from '../../../test/support/python-database.js';
import { withWholeDatabase } from '../checks.js';
import type { Operation } from '../trial.js';
import { watching } from './watching.js';

/** Enough history for the upgrade to take tens of milliseconds. */
const OLD_TASKS = 10_000;
const FACTS = `SELECT json_array(task_id, status, final_response, result_sha256, idempotency_key)
  FROM tasks WHERE status = 'succeeded' ORDER BY task_id`;

/** The first start of a Bridge on the state folder of the Python ServerFS 0.8.0. */
export const migration: Operation = {
  faults: ['kill Bridge', 'fill state'],
  moments: { opened: 120, writing: 15 },
  async run(trial) {
    const { stateDir, deployment, ledger } = trial.site;
    await deployment.stop();
    ledger.clear();
    const facts = writeOldState(stateDir);

    let logChanges = 0;
    const onChange = (name: string) => {
      // SQLite makes its log when it opens the database, and changes it next when it writes.
      if (name.endsWith('-wal')) trial.reach(++logChanges > 2 ? 'writing' : 'opened');
    };
    await watching(stateDir, onChange, async () => {
      const { working } = await trial.strikeDuring(() =>
        deployment.spawnBridge().waitForLog('bridge_listening'),
      );
      await working;
      assert.doesNotMatch(
        deployment.bridge.lines.join(),
        /backup/,
        'a full disk passed for damage',
      );
    });
    await deployment.stop();
    const version = readVersion(stateDir, facts);

    await deployment.start();
    const get = (task_id: string) => deployment.server.call('get_agent_task', { task_id });
    assert.equal((await get(OLD_IDS.succeeded)).final_response, '完成');
    assert.equal((await get(OLD_IDS.waiting)).status, 'interrupted');
    assert.notEqual(readVersion(stateDir, facts), 0, 'the database was not upgraded');
    ledger.set(OLD_IDS.waiting, 'interrupted').set(OLD_IDS.overdue, 'interrupted');
    return version === 0 ? 'still 0.8.0' : 'upgraded';
  },
};

function writeOldState(stateDir: string) {
  rmSync(stateDir, { recursive: true });
  const database = writePythonDatabase(stateDir, '0.8.0');
  database.exec(`
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT ${OLD_TASKS})
    INSERT INTO tasks (task_id, final_response, runtime, workdir_alias, workdir_slot, relative_cwd,
      profile, status, created_at, updated_at, completed_at)
    SELECT printf('agt_%024x', n), 'Answer ' || n, runtime, workdir_alias, workdir_slot,
      relative_cwd, profile, status, created_at, updated_at, completed_at
    FROM numbers, tasks WHERE task_id = '${OLD_IDS.succeeded}'`);
  const facts = database.prepare(FACTS).pluck().all().join();
  database.close();
  return facts;
}

/** Checks a copy, since opening the database would recover it in the next Bridge's stead. */
function readVersion(stateDir: string, facts: string) {
  const copy = `${stateDir}-copy`;
  // A running Bridge makes and removes other files there, such as those of its sandbox's probe.
  const filter = (path: string) => path === stateDir || /\.sqlite3(-wal|-journal)?$/.test(path);
  cpSync(stateDir, copy, { recursive: true, filter });
  try {
    return withWholeDatabase(copy, (rows) => {
      assert(rows(FACTS).join() === facts, 'an old task was lost or changed');
      const [version] = rows('PRAGMA user_version');
      const added = rows("SELECT 1 FROM sqlite_master WHERE name = 'task_details'");
      assert.equal(added.length > 0, version !== 0, 'the database is half upgraded');
      return version;
    });
  } finally {
    rmSync(copy, { recursive: true });
  }
}
