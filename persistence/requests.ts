import {
  type PendingRequest,
  pendingRequest,
  type RequestKind,
  type Resolution,
} from '../contract/requests.js';
import { jsonObject, type Sql, timestamp } from './sql.js';

export interface NewRequest {
  readonly id: string;
  readonly kind: RequestKind;
  readonly payload: object;
  readonly expiresAt: string;
}

export interface Requests {
  find(id: string): PendingRequest | undefined;
  insert(taskId: string, request: NewRequest): void;
  resolve(id: string, resolution: Resolution): void;
  /** Makes the task's pending request stale, if it has one. */
  retire(taskId: string): void;
}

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
       FROM pending_requests WHERE request_id = :id`,
      { id },
    ),
  insert: (taskId, { id, kind, payload, expiresAt }) =>
    sql.run(
      `INSERT INTO pending_requests (request_id, task_id, kind, status, payload_json, created_at, expires_at)
       VALUES (:id, :taskId, :kind, 'pending', :payload, :now, :expiresAt)`,
      { id, taskId, kind, expiresAt, payload: JSON.stringify(payload), now: timestamp() },
    ),
  resolve: (id, resolution) =>
    sql.run(
      `UPDATE pending_requests SET status = 'resolved', resolved_at = :now, resolution_json = :resolution
       WHERE request_id = :id`,
      { id, resolution: JSON.stringify(resolution), now: timestamp() },
    ),
  retire: (taskId) =>
    sql.run(
      `UPDATE pending_requests SET status = 'stale', resolved_at = :now
       WHERE task_id = :taskId AND status = 'pending'`,
      { taskId, now: timestamp() },
    ),
});
