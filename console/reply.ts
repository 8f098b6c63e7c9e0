import type { ServerResponse } from 'node:http';
import { type ErrorCode, messageOf, ServerFsError } from '../contract/errors.js';

export interface Reply {
  readonly status: number;
  readonly type: string;
  readonly body: string | Buffer;
  readonly headers?: Readonly<Record<string, string>>;
}

export const json = (value: unknown): Reply => ({
  status: 200,
  type: 'application/json',
  body: JSON.stringify(value),
});

export const refusal = (status: number, message: string): Reply => ({
  status,
  type: 'text/plain',
  body: message,
});

/** The page words some errors itself, since their messages are meant for a model. */
export const failure = (error: unknown): Reply => ({
  ...refusal(statusOf(error), messageOf(error)),
  ...(error instanceof ServerFsError && { headers: { 'error-code': error.code } }),
});

const STATUSES: Partial<Record<ErrorCode, number>> = {
  INVALID_REQUEST: 400,
  AGENT_TASK_NOT_FOUND: 404,
  AGENT_BRIDGE_UNAVAILABLE: 502,
  BRIDGE_CLOSED: 502,
};

function statusOf(error: unknown): number {
  if (error instanceof ServerFsError) return STATUSES[error.code] ?? 422;
  return error instanceof SyntaxError ? 400 : 500;
}

export function send(response: ServerResponse, { status, type, body, headers }: Reply): void {
  response
    .writeHead(status, { 'content-type': `${type}; charset=utf-8`, ...HEADERS, ...headers })
    .end(body);
}

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // The browser then refuses to read any string as markup, even if our own code asks it to.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  // The address holds the token, and the replies hold what agents said.
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};
