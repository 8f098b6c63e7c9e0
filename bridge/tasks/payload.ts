import { abridge, jsonBytes } from './text.js';

export type Payload = Readonly<Record<string, unknown>>;

const MAX_DEPTH = 32;
const SHORTEST_CUT = 64;

/** A copy of `payload` with every string rewritten. `key` is the nearest one above the string. */
export function mapStrings(
  payload: Payload,
  rewrite: (text: string, key: string) => string,
  droppedKeys: ReadonlySet<string> = new Set(),
): Payload {
  const mapObject = (object: object, depth: number): Payload =>
    Object.fromEntries(
      Object.entries(object)
        .filter(([key]) => !droppedKeys.has(key))
        .map(([key, value]) => [key, mapValue(value, key, depth + 1)]),
    );

  function mapValue(value: unknown, key: string, depth: number): unknown {
    if (typeof value === 'string') return rewrite(value, key);
    if (typeof value !== 'object' || value === null) return value;
    if (depth > MAX_DEPTH) return '…';
    if (Array.isArray(value)) return value.map((item) => mapValue(item, key, depth + 1));
    return mapObject(value, depth);
  }

  return mapObject(payload, 0);
}

/**
 * Cuts the longest strings until the payload fits, and marks it `truncated`. Strings under
 * `wholeKeys` are never cut. `undefined` if that is not enough.
 */
export function fitPayload(
  payload: Payload,
  maxBytes: number,
  wholeKeys: readonly string[] = [],
): Payload | undefined {
  if (jsonBytes(payload) <= maxBytes) return payload;
  for (let longest = maxBytes >> 1; longest >= SHORTEST_CUT; longest >>= 1) {
    const cut = mapStrings(payload, (text, key) =>
      wholeKeys.includes(key) ? text : abridge(text, longest),
    );
    const marked = { ...cut, truncated: true };
    if (jsonBytes(marked) <= maxBytes) return marked;
  }
  return undefined;
}
