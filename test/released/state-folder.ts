import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadSqlite } from '../../persistence/driver.js';

/** The folder in which a fixture says that its workdirs are. */
export const STORED_ROOT = '/srv';

export const serveArguments = (root: string) => [
  ...['app', 'lib'].map((alias) => `${alias}=${join(root, alias)}`),
  '--write',
  '--extras',
  '--agents',
  'codex,claude',
  '--state-dir',
  join(root, 'state'),
];

/** Rewrites the paths that a state folder holds, as if it had been written under `to`. It migrates nothing. */
export function rewritePaths(stateDir: string, from: string, to: string) {
  const database = new (loadSqlite())(join(stateDir, 'state.sqlite3'));
  database
    .prepare('UPDATE task_details SET workdir_root = replace(workdir_root, ?, ?)')
    .run(from, to);
  database.exec('VACUUM').close();

  const records = join(stateDir, 'snapshots/v1/tasks');
  const files = readdirSync(records).map((name) => join(records, name));
  for (const path of [...files, join(stateDir, 'bridge.lock')]) {
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(from, to));
  }
}
