export interface Occurrence {
  readonly start: number;
  readonly end: number;
}

/**
 * Where `wanted` stands in `text`, without overlaps, in linear time. `indexOf` alone takes minutes
 * for a long text that repeats itself, so it only finds the beginning, and Knuth-Morris-Pratt the rest.
 */
export function* findExact(text: string, wanted: string): Generator<Occurrence, void> {
  const beginning = wanted.slice(0, BEGINNING_LENGTH);
  const borders = bordersOf(wanted);
  let matched = 0;
  for (let end = 0; end < text.length; ) {
    if (matched === 0) {
      const start = text.indexOf(beginning, end);
      if (start === -1) return;
      matched = beginning.length;
      end = start + matched;
    } else {
      matched = extend(wanted, borders, matched, text.charCodeAt(end++));
    }
    if (matched === wanted.length) {
      yield { start: end - matched, end };
      matched = 0;
    }
  }
}

/** Whether `text` has `wanted` with its accents composed another way, as a search would find it. */
export const hasLookAlike = (text: string, wanted: string): boolean =>
  [wanted.normalize('NFC'), wanted.normalize('NFD')].some(
    (form) => form !== wanted && !findExact(text, form).next().done,
  );

const BEGINNING_LENGTH = 16;

/** For each prefix of `wanted`, the length of the longest shorter prefix that it ends with. */
function bordersOf(wanted: string): Uint32Array {
  const borders = new Uint32Array(wanted.length);
  for (let at = 1; at < wanted.length; at += 1) {
    borders[at] = extend(wanted, borders, borders[at - 1] ?? 0, wanted.charCodeAt(at));
  }
  return borders;
}

/** How much of `wanted` is matched after one more code unit. */
function extend(wanted: string, borders: Uint32Array, matched: number, unit: number): number {
  let length = matched;
  while (length > 0 && wanted.charCodeAt(length) !== unit) length = borders[length - 1] ?? 0;
  return wanted.charCodeAt(length) === unit ? length + 1 : 0;
}

/** As `findExact`, but each LF in `wanted` also matches a CRLF. `wanted` has no CR. */
export function findWithAnyLineEnding(text: string, wanted: string): Occurrence[] {
  let nextCr = text.indexOf('\r\n');
  let dropped = 0;
  // Called with rising indexes, so that one pass over the text serves them all.
  const inOriginal = (index: number): number => {
    while (nextCr !== -1 && nextCr - dropped < index) {
      dropped += 1;
      nextCr = text.indexOf('\r\n', nextCr + 2);
    }
    return index + dropped;
  };
  return Array.from(findExact(text.replaceAll('\r\n', '\n'), wanted), ({ start, end }) => ({
    start: inOriginal(start),
    end: inOriginal(end),
  }));
}

/** Tells whether the line at an index ends with CRLF. Indexes must not fall from call to call. */
export function trackCrlf(text: string): (index: number) => boolean {
  // A last line with no ending goes by the line before it.
  const lastLf = text.lastIndexOf('\n');
  let lf = -1;
  return (index) => {
    if (lf < index && lf < lastLf) lf = index > lastLf ? lastLf : text.indexOf('\n', index);
    return text[lf - 1] === '\r';
  };
}

export function countLineFeeds(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count += 1;
  return count;
}
