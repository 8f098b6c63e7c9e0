import { createRequire } from 'node:module';
import type Sqlite from 'better-sqlite3';
import { messageOf, ServerFsError } from '../contract/errors.js';

export type Database = Sqlite.Database;

/** better-sqlite3 13 crashes Node 20, and 12 must be compiled, so each Node gets the one that suits it. */
export function loadSqlite(): typeof Sqlite {
  const name = Number(process.versions.napi) >= 10 ? 'better-sqlite3' : 'better-sqlite3-node20';
  try {
    const Driver = createRequire(import.meta.url)(name) as typeof Sqlite;
    // The native part is only loaded by the first connection.
    new Driver(':memory:').close();
    return Driver;
  } catch (error) {
    const [cause] = messageOf(error).split('\n');
    throw new ServerFsError(
      'STATE_UNUSABLE',
      `SQLite (${name}) could not be loaded: ${cause}. Install serverfs again with this Node; on Node 20 that needs python3, make and g++.`,
    );
  }
}
