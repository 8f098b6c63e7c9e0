import { type ErrorCode, ServerFsError, systemCodeOf } from '../contract/errors.js';
import type { Log, LogFields } from '../contract/log.js';
import { codeLocations } from './code-locations.js';

/** Writes a request's one audit record, with the time since `startAudit`. */
export type FinishAudit = (fields: LogFields, failure?: ServerFsError) => void;

export function startAudit(log: Log, event: 'tool_call' | 'resource_read'): FinishAudit {
  const started = performance.now();
  return (fields, failure) => {
    const record: Record<string, unknown> = {
      schema_version: 1,
      duration_ms: Math.round((performance.now() - started) * 10) / 10,
      success: !failure,
      error_code: failure?.code,
    };
    for (const [name, value] of Object.entries(fields)) {
      record[name] = typeof value === 'string' ? value.slice(0, MAX_FIELD_LENGTH) : value;
    }
    log.audit(event, record);
  };
}

/** What the client may be told. An unexpected error's message can hold a host path or content. */
export function toPublicError(
  error: unknown,
  signal: AbortSignal,
  log: Log,
  unexpected: ErrorCode = 'INTERNAL_ERROR',
): ServerFsError {
  if (signal.aborted) return new ServerFsError('REQUEST_CANCELLED', 'the client gave up.');
  if (error instanceof ServerFsError) return error;
  log.error('internal_error', {
    type: error instanceof Error ? error.name : typeof error,
    system_code: systemCodeOf(error),
    at: error instanceof Error ? codeLocations(error) : undefined,
  });
  return new ServerFsError(
    unexpected,
    "the server failed unexpectedly. Its log has an internal_error event. Check the call's effect before you repeat it.",
  );
}

/** No valid path is longer than this. The limit keeps a caller from filling the log. */
const MAX_FIELD_LENGTH = 4096;
