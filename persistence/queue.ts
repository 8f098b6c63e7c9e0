import { z } from 'zod';
import { METHODS } from '../contract/methods.js';
import { json, type Sql } from './sql.js';

const request = METHODS['task.submit'].params;
const waitingRow = z.object({ waiting_for: z.string() });
const queuedRow = waitingRow.extend({ task_id: z.string(), request_json: json(request) });
export type QueuedRow = z.infer<typeof queuedRow>;

/**
 * The tasks that have never started, each with its whole request. A row goes in the transaction
 * that starts or ends its task, so no restart can run a task twice.
 */
export interface Queue {
  add(row: QueuedRow): void;
  requestOf(id: string): QueuedRow['request_json'];
  /** Oldest first. */
  all(): QueuedRow[];
  /** `undefined` if the task is not in the queue. */
  waitingFor(id: string): string | undefined;
  setWaitingFor(id: string, words: string): void;
  remove(id: string): void;
}

export const createQueue = (sql: Sql): Queue => ({
  add: (row) => sql.insert('queue', row),
  requestOf(id) {
    const row = sql.get(queuedRow, 'SELECT * FROM queue WHERE task_id = :id', { id });
    if (!row) throw new Error(`task ${id} is not in the queue`);
    return row.request_json;
  },
  all: () => sql.all(queuedRow, 'SELECT * FROM queue ORDER BY rowid'),
  waitingFor: (id) =>
    sql.get(waitingRow, 'SELECT waiting_for FROM queue WHERE task_id = :id', { id })?.waiting_for,
  setWaitingFor: (task_id, waiting_for) => sql.update('queue', { task_id }, { waiting_for }),
  remove: (id) => sql.run('DELETE FROM queue WHERE task_id = :id', { id }),
});
