/** Sorts in place by code point, which is the order of the texts' bytes in UTF-8. */
export const sortByBytes = (texts: string[]): string[] =>
  texts.some((text) => SURROGATE.test(text)) ? texts.sort(compareBytes) : texts.sort();

/** `<` and a plain `sort` compare UTF-16 units, which puts emoji before U+E000 to U+FFFF. */
export function compareBytes(a: string, b: string): number {
  if (SURROGATE.test(a) || SURROGATE.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return Number(a > b) - Number(a < b);
}

const SURROGATE = /[\uD800-\uDFFF]/;
