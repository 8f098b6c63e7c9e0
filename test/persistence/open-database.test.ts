import { cpSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { type Database, loadSqlite } from '../../persistence/driver.js';
import { databasePath, openDatabase } from '../../persistence/open-database.js';
import { failure, startBridgeFor } from '../actors/bridge-fixture.js';
import { OLD_IDS, OLD_PROMPT, writePythonDatabase } from '../support/python-database.js';
import { scratch } from '../support/scratch.js';

const TABLES = ['tasks', 'events', 'pending_requests'];
const rowsOf = (database) =>
  TABLES.map((table) => database.prepare(`SELECT * FROM ${table}`).all());
const columnsOf = (database) =>
  TABLES.map((table) =>
    database
      .prepare(
        'SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_info(?) ORDER BY name',
      )
      .all(table),
  );

test('a new database has the tables of release 0.9.0, in private files', () => {
  const stateDir = scratch();
  const database = openDatabase(stateDir);
  expect(columnsOf(database)).toEqual(columnsOf(writePythonDatabase(scratch(), '0.9.0')));
  expect(database.pragma('journal_mode', { simple: true })).toBe('wal');
  database.exec('CREATE TABLE touched (x)');
  const modes = ['', '-wal', '-shm'].map(
    (end) => statSync(databasePath(stateDir) + end).mode & 0o777,
  );
  expect(modes).toEqual([0o600, 0o600, 0o600]);
  database.close();
});

describe.each(['0.8.0', '0.9.0'] as const)('Migration from %s', (release) => {
  const model = release === '0.9.0' ? 'Qwen/通义 3' : null;

  async function upgrade() {
    const root = scratch();
    writePythonDatabase(join(root, 'state'), release).close();
    return startBridgeFor('in process', {}, root);
  }

  test('the column is added safely: every row stays whole, also on a second opening', () => {
    const stateDir = scratch();
    const old = writePythonDatabase(stateDir, release);
    const before = rowsOf(old);
    old.close();
    openDatabase(stateDir).close();
    const database = openDatabase(stateDir);
    expect(rowsOf(database)).toMatchObject(before);
    database.close();
  });

  test('old rows read back, with a null or exact model, their events and their spooled results', async () => {
    const { get, events, bridge } = await upgrade();
    expect(await get(OLD_IDS.succeeded)).toMatchObject({
      requested_model: model,
      final_response: '完成',
      manifest: { schema_version: model ? 2 : 1 },
      last_activity: null,
    });
    expect(await events(OLD_IDS.succeeded)).toMatchObject([
      { event_id: 41, payload: { runtime: 'codex' } },
    ]);
    expect(await bridge.call('task.result.read', { task_id: OLD_IDS.spooled })).toMatchObject({
      text: 'préface and the rest',
    });
    expect((await bridge.call('task.list', {})).tasks).toHaveLength(4);
  });

  test('a keyed retry from before the upgrade replays, and an old task can be continued', async () => {
    const { submit, run } = await upgrade();
    const retry = { prompt: OLD_PROMPT, idempotency_key: 'old-key' };
    expect(await submit({ ...retry, model })).toMatchObject({
      task_id: OLD_IDS.succeeded,
      status: 'succeeded',
    });
    await expect(submit({ ...retry, model: 'other' })).rejects.toMatchObject(
      failure('AGENT_IDEMPOTENCY_CONFLICT'),
    );
    const { puppet } = await run({ continue_from_task_id: OLD_IDS.succeeded });
    expect(puppet.task.resumeSessionId).toBe('old-session');
  });

  test('restart and recovery are unchanged: unfinished tasks end as interrupted', async () => {
    const { get, events, store, isFree } = await upgrade();
    expect(await get(OLD_IDS.waiting)).toMatchObject({
      status: 'interrupted',
      error_code: 'BRIDGE_RESTARTED',
      pending_request_id: null,
    });
    expect(await get(OLD_IDS.overdue)).toMatchObject({
      status: 'interrupted',
      error_code: 'AGENT_TASK_TIMED_OUT',
    });
    expect(store.requests.find(OLD_IDS.request)).toMatchObject({ status: 'stale' });
    expect(await events(OLD_IDS.waiting)).toMatchObject([
      { event_type: 'runtime.reconcile_started', event_id: expect.toSatisfy((id) => id > 41) },
      {
        event_type: 'runtime.reconcile_finished',
        payload: { status: 'SESSION_RESUMABLE', provider_active: false },
      },
      { event_type: 'task.reconciled' },
      { event_type: 'task.interrupted' },
    ]);
    expect(isFree('app')).toBe(true);
  });
});

test('an older database gets the columns that it lacks', () => {
  const stateDir = scratch();
  const old = writePythonDatabase(stateDir, '0.8.0');
  old.exec(`DROP INDEX tasks_idempotency_key; ALTER TABLE tasks DROP idempotency_key;
    ALTER TABLE tasks DROP event_count; ALTER TABLE pending_requests DROP expires_at`);
  old.close();
  const database = openDatabase(stateDir);
  expect(columnsOf(database)).toEqual(columnsOf(writePythonDatabase(scratch(), '0.9.0')));
  database.close();
});

test('a first start that was killed in the middle of a write does not stop the next', () => {
  const [killed, stateDir] = [scratch(), scratch()];
  // Until its tables exist, a new database has a rollback journal. A small cache makes it spill.
  const writer = new (loadSqlite())(databasePath(killed));
  writer.exec('PRAGMA cache_size = 1; BEGIN; CREATE TABLE half AS SELECT zeroblob(1000000)');
  cpSync(killed, stateDir, { recursive: true });
  writer.close();
  expect(statSync(databasePath(stateDir)).size).toBeGreaterThan(0);

  const database = openDatabase(stateDir);
  expect(rowsOf(database)).toEqual([[], [], []]);
  database.close();
});

test('an upgrade that runs out of room blames the disk, and succeeds later', () => {
  const stateDir = scratch();
  writePythonDatabase(stateDir, '0.8.0').close();
  // SQLite reports its own limit on pages as it does a full disk.
  const { prototype } = loadSqlite();
  const { transaction } = prototype;
  const limited = vi.spyOn(prototype, 'transaction').mockImplementation(function (
    this: Database,
    work,
  ) {
    this.pragma('max_page_count = 1');
    return transaction.call(this, work);
  });
  expect(() => openDatabase(stateDir)).toThrow(/its disk is full. Nothing was lost/);

  limited.mockRestore();
  const database = openDatabase(stateDir);
  expect(rowsOf(database)[0]).toHaveLength(4);
  database.close();
});

describe('a database that cannot be used is refused, and left untouched', () => {
  const edit = (path: string, sql: string) => new (loadSqlite())(path).exec(sql).close();
  const spoil = (path: string, from: number) =>
    writeFileSync(path, readFileSync(path).fill(0xab, from));

  test.each([
    [
      'from a newer release',
      (path) => edit(path, 'PRAGMA user_version = 99'),
      /a newer ServerFS wrote it/,
    ],
    ['with ruined pages', (path) => spoil(path, 8192), /(corrupt|malformed).*left untouched/],
    ['that is no database', (path) => spoil(path, 0), /not a database.*left untouched/],
    [
      'with other tables',
      (path) => edit(path, 'DROP TABLE tasks; CREATE TABLE tasks (x)'),
      /left untouched/,
    ],
  ])('%s', (_, damage, message) => {
    const stateDir = scratch();
    const path = databasePath(stateDir);
    writePythonDatabase(stateDir, '0.9.0').close();
    damage(path);
    const before = readFileSync(path);
    expect(() => openDatabase(stateDir)).toThrow(message);
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  test('behind a symbolic link', () => {
    const stateDir = scratch({ other: '' });
    symlinkSync('other', databasePath(stateDir));
    expect(() => openDatabase(stateDir)).toThrow(/not a regular file/);
  });
});
