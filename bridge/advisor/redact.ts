import type { JsonValue } from '@typesafe-ai/sdk';
import { SECRET_FLAG, SECRET_PATTERNS } from './secret-patterns.js';
import { unwrapShell } from './unwrap-shell.js';

const REDACTED = '<redacted>';
const CUT = '…';
const MAX_CHARACTERS = 4096;
const MAX_ITEMS = 50;
const MAX_DEPTH = 16;

const SECRET_KEY =
  /(?:api|access|private)[_-]?key|authorization|cookie|credential|pass(?:word|wd|phrase)|secret|token/i;
/** A catalog states a context window under such a key, and the Model Advisor weighs it. */
const TOKEN_COUNT_KEY = /tokens$|token_?count$/i;
const WHOLE_SECRET_FLAG = new RegExp(`^${SECRET_FLAG.source}$`, 'i');

/** A copy of `fields` that may leave the machine: without secrets, and with long values cut. */
export const redact = (fields: object): Record<string, JsonValue> => redactFields(fields, 1);

/** Replaces the secrets in `text`. Cut it only afterwards, or half of a secret may go unseen. */
export const redactText = (text: string): string =>
  SECRET_PATTERNS.reduce(
    (rest, secret) => rest.replace(secret, `$1${REDACTED}`),
    unwrapShell(text),
  );

function redactValue(value: unknown, depth: number): JsonValue {
  if (typeof value === 'string') return cut(redactText(value));
  if (typeof value === 'number' || typeof value === 'boolean') return value;
  if (typeof value !== 'object' || value === null) return null;
  if (depth >= MAX_DEPTH) return CUT;
  return Array.isArray(value) ? redactItems(value, depth + 1) : redactFields(value, depth + 1);
}

function redactFields(fields: object, depth: number): Record<string, JsonValue> {
  return Object.fromEntries(
    Object.entries(fields)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [
        cut(redactText(key)),
        holdsSecret(key, value) ? REDACTED : redactValue(value, depth),
      ]),
  );
}

function redactItems(items: readonly unknown[], depth: number): JsonValue[] {
  return items
    .slice(0, MAX_ITEMS)
    .map((item, index) => (isSecretFlag(items[index - 1]) ? REDACTED : redactValue(item, depth)));
}

const holdsSecret = (key: string, value: unknown): boolean =>
  SECRET_KEY.test(key) && !(typeof value === 'number' && TOKEN_COUNT_KEY.test(key));

const isSecretFlag = (item: unknown): boolean =>
  typeof item === 'string' && WHOLE_SECRET_FLAG.test(item);

function cut(text: string): string {
  // A character is at most two UTF-16 units, and must not be split.
  const start = Array.from(text.slice(0, 2 * MAX_CHARACTERS))
    .slice(0, MAX_CHARACTERS)
    .join('');
  return start === text ? text : start + CUT;
}
