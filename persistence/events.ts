import { z } from 'zod';
import { jsonObject, type Sql, timestamp } from './sql.js';

const eventRow = z.object({
  event_id: z.number(),
  event_type: z.string(),
  payload_json: jsonObject,
  created_at: z.string(),
});
export type EventRow = z.infer<typeof eventRow>;

export interface Events {
  append(taskId: string, type: string, payload: object): void;
  /** Oldest first, and read one by one as the caller loops. Write nothing until the loop has ended. */
  after(taskId: string, eventId: number): Iterable<EventRow>;
}

export const createEvents = (sql: Sql): Events => ({
  append: (task_id, event_type, payload_json) =>
    sql.insert('events', { task_id, event_type, payload_json, created_at: timestamp() }),
  after: (taskId, eventId) =>
    sql.iterate(
      eventRow,
      'SELECT * FROM events WHERE task_id = :taskId AND event_id > :eventId ORDER BY event_id',
      { taskId, eventId },
    ),
});
