export interface Occurrence {
  readonly start: number;
  readonly end: number;
}

/** Where `wanted` stands in `text`, without overlaps. */
export function findExact(text: string, wanted: string): Occurrence[] {
  const found: Occurrence[] = [];
  for (let at = text.indexOf(wanted); at !== -1; at = text.indexOf(wanted, at + wanted.length)) {
    found.push({ start: at, end: at + wanted.length });
  }
  return found;
}

/** As `findExact`, but each LF in `wanted` also matches a CRLF. */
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
  return findExact(text.replaceAll('\r\n', '\n'), wanted).map(({ start, end }) => ({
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
