/**
 * The bytes that the text or the list in one reply may take as JSON. With its other fields, a reply
 * then stays under 48,000, past which Codex cuts it, and Claude Code soon saves it to a file.
 */
export const PAGE_LENGTH = 44_000;

export const jsonLength = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** As many of the first items as fit in a page, and at least one. */
export function takeFitting<Item>(items: readonly Item[]): Item[] {
  let length = 0;
  return items.filter((item, index) => {
    length += jsonLength(item) + 1;
    return index === 0 || length <= PAGE_LENGTH;
  });
}

/** Puts what may be long last, so that the paging fields survive a client that cuts a reply. */
export function shortFieldsFirst(result: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(result);
  const isLong = ([, value]: [string, unknown]): boolean =>
    typeof value === 'string' ? value.length > 1000 : typeof value === 'object' && value !== null;
  return Object.fromEntries([
    ...entries.filter((each) => !isLong(each)),
    ...entries.filter(isLong),
  ]);
}
