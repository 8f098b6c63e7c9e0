import { createRequire } from 'node:module';
import type Sqlite from 'better-sqlite3';
import { messageOf, ServerFsError } from '../contract/errors.js';

export type Database = Sqlite.Database;

const PREBUILT = 'better-sqlite3';
const COMPILED = 'better-sqlite3-node20';

/**
 * better-sqlite3 13 ships binaries, but they crash Node 20 and need glibc 2.34. Version 12 is built
 * when it is installed, so it serves wherever 13 cannot.
 */
export function loadSqlite(
  load: (name: string) => unknown = createRequire(import.meta.url),
  napiVersion = Number(process.versions.napi),
): typeof Sqlite {
  const causes: string[] = [];
  for (const name of napiVersion >= 10 ? [PREBUILT, COMPILED] : [COMPILED]) {
    try {
      const Driver = load(name) as typeof Sqlite;
      // The native part is only loaded by the first connection.
      new Driver(':memory:').close();
      return Driver;
    } catch (error) {
      causes.push(`${name}: ${messageOf(error).split('\n')[0]}`);
    }
  }
  const [, library] = /version `((?:GLIBC|CXXABI)\w*_[\d.]+)' not found/.exec(causes.join()) ?? [];
  const remedy = library
    ? `Its ready-made binary needs ${library}, which this system is too old to have. Install python3, make and g++, then install serverfs again with npm_config_build_from_source=true.`
    : 'Install serverfs again with this Node; on Node 20 that needs python3, make and g++.';
  throw new ServerFsError(
    'STATE_UNUSABLE',
    `SQLite could not be loaded (${causes.join('; ')}). ${remedy}`,
  );
}
