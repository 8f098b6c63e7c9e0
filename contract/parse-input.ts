import type { z } from 'zod';
import { type ErrorCode, ServerFsError } from './errors.js';

const MAX_DETAIL_LENGTH = 300;

/** Validates a caller's input. A failure names the first wrong argument. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  codes: Readonly<Record<string, ErrorCode>> = {},
): z.output<Schema> {
  const parsed = schema.safeParse(input, { error: describeMissing });
  if (parsed.success) return parsed.data;

  const { path = [], message = 'Invalid input', code } = parsed.error.issues[0] ?? {};
  const ownCode =
    code === 'invalid_type' || message === MISSING ? undefined : codes[String(path[0])];
  const detail = path.length > 0 ? `${path.join('.')}: ${message}` : message;
  throw new ServerFsError(ownCode ?? 'INVALID_REQUEST', detail.slice(0, MAX_DETAIL_LENGTH));
}

const MISSING = 'is required';

const describeMissing = (issue: { readonly input?: unknown }): string | undefined =>
  issue.input === undefined ? MISSING : undefined;
