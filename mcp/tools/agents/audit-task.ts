import type { LogFields } from '../../../contract/log.js';

/** The audit fields of any call about one task. */
export const auditTask = (
  args: { readonly task_id: string; readonly request_id?: string },
  result?: { readonly status?: unknown; readonly correlation_id?: unknown },
): LogFields => ({
  task_id: args.task_id,
  request_id: args.request_id,
  status: result?.status,
  correlation_id: result?.correlation_id ?? undefined,
});
