import {
  type PendingRequest,
  pendingRequest,
  type RequestKind,
  type Resolution,
} from '../contract/requests.js';
import { jsonObject, type Sql, timestamp } from './sql.js';

export interface NewRequest {
  readonly request_id: string;
  readonly kind: RequestKind;
  readonly payload_json: object;
  readonly expires_at: string;
}

export interface Requests {
  find(id: string): PendingRequest | undefined;
  insert(taskId: string, request: NewRequest): void;
  resolve(id: string, resolution: Resolution): void;
  /** Makes the task's pending request stale, if it has one. */
  retire(taskId: string): void;
}

const TABLE = 'pending_requests';

const requestRow = pendingRequest.extend({
  payload: jsonObject,
  resolution: jsonObject.nullable(),
});

export const createRequests = (sql: Sql): Requests => ({
  find: (id) =>
    sql.get(
      requestRow,
      `SELECT request_id, task_id, kind, status, payload_json AS payload, created_at, expires_at,
         resolved_at, resolution_json AS resolution
       FROM ${TABLE} WHERE request_id = :id`,
      { id },
    ),
  insert: (task_id, request) =>
    sql.insert(TABLE, { ...request, task_id, status: 'pending', created_at: timestamp() }),
  resolve: (request_id, resolution_json) =>
    sql.update(
      TABLE,
      { request_id },
      { status: 'resolved', resolved_at: timestamp(), resolution_json },
    ),
  retire: (taskId) =>
    sql.run(
      `UPDATE ${TABLE} SET status = 'stale', resolved_at = :now
       WHERE task_id = :taskId AND status = 'pending'`,
      { taskId, now: timestamp() },
    ),
});
