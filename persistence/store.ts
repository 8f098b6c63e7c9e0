import { type Copies, createCopies } from './copies.js';
import { createEvents, type Events } from './events.js';
import { openDatabase } from './open-database.js';
import { createQueue, type Queue } from './queue.js';
import { createRequests, type Requests } from './requests.js';
import { createSql } from './sql.js';
import { Tasks } from './tasks.js';

/** The facts of every task. Only the Bridge that owns the state folder opens it. */
export interface Store {
  readonly tasks: Tasks;
  readonly events: Events;
  readonly requests: Requests;
  readonly copies: Copies;
  readonly queue: Queue;
  /** Stores all of `write` or none of it. What is stored survives a crash of the process. */
  readonly commit: (write: () => void) => void;
  /** As `commit`, and it survives a power cut too, at the price of waiting for the disk. */
  readonly commitToDisk: (write: () => void) => void;
  close(): void;
}

export function openStore(stateDir: string): Store {
  const database = openDatabase(stateDir);
  // SQLite's own `lower` knows only ASCII.
  database.function('lower_case', (text: string) => text.toLowerCase());
  const sql = createSql(database);
  const commit = database.transaction((write: () => void) => write());
  return {
    tasks: new Tasks(sql),
    events: createEvents(sql),
    requests: createRequests(sql),
    copies: createCopies(sql),
    queue: createQueue(sql),
    commit,
    commitToDisk(write) {
      database.pragma('synchronous = FULL');
      try {
        commit(write);
      } finally {
        database.pragma('synchronous = NORMAL');
      }
    },
    close: () => void database.close(),
  };
}
