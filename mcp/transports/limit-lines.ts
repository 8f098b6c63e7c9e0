import { Transform } from 'node:stream';

type RequestId = string | number;

/**
 * Passes on lines of at most `maxBytes`. A longer one is skipped as it streams by, and reported
 * with its JSON-RPC id, so that its sender need not wait for a timeout.
 */
export function limitLines(
  maxBytes: number,
  onSkip: (id: RequestId | undefined) => void,
): Transform {
  let pieces: Buffer[] = [];
  let size = 0;
  let head: string | undefined;

  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
        pieces.push(chunk.subarray(start, end));
        size += end - start;
        start = end;

        if (size > maxBytes) {
          const kept = Buffer.concat(pieces);
          head ??= kept.toString('utf8', 0, EDGE_BYTES);
          pieces = [kept.subarray(-EDGE_BYTES)];
        }
        if (chunk[end - 1] !== NEWLINE) break;
        if (head === undefined) for (const piece of pieces) this.push(piece);
        else onSkip(findId(head, String(pieces[0])));
        [pieces, size, head] = [[], 0, undefined];
      }
      done();
    },
  });
}

const NEWLINE = 0x0a;
const EDGE_BYTES = 512;
const ID = String.raw`"id"\s*:\s*(?:(-?\d+)|"([^"\\]*)")`;

/** The id stands before the first nested object or after the last, wherever the client put `params`. */
function findId(head: string, tail: string): RequestId | undefined {
  const [, number, text] =
    new RegExp(String.raw`^\s*\{[^{]*?${ID}`).exec(head) ??
    new RegExp(String.raw`${ID}[^}]*\}\s*$`).exec(tail) ??
    [];
  return number === undefined ? text : Number(number);
}
