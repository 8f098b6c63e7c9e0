import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readFolderId } from '../../leases/folder-id.js';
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

/** Rewrites the paths and folder ids that a state folder holds, as if it had been written under `to`. It migrates nothing. */
export function rewritePaths(stateDir: string, from: string, to: string) {
  const database = new (loadSqlite())(join(stateDir, 'state.sqlite3'));
  database
    .prepare('UPDATE task_details SET workdir_root = replace(workdir_root, ?, ?)')
    .run(from, to);
  if (Number(database.pragma('user_version', { simple: true })) >= 5) {
    database.prepare('UPDATE copies SET root_path = replace(root_path, ?, ?)').run(from, to);
    const setId = database.prepare('UPDATE task_details SET folder_id = ? WHERE workdir_root = ?');
    for (const root of ['app', 'lib'].map((alias) => join(to, alias))) {
      if (existsSync(root)) setId.run(readFolderId(root), root);
    }
  }
  database.exec('VACUUM').close();

  const records = join(stateDir, 'snapshots/v1/tasks');
  const files = readdirSync(records).map((name) => join(records, name));
  const alternates = readdirSync(stateDir, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('objects/info/alternates'))
    .map((name) => join(stateDir, name));
  for (const path of [...files, ...alternates, join(stateDir, 'bridge.lock')]) {
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(from, to));
  }
}
