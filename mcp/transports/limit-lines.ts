import { Transform } from 'node:stream';
import { LineSplitter } from '../../wire/lines.js';

type RequestId = string | number;

/**
 * Passes on lines of at most `maxBytes`. A longer one is skipped as it streams by, and reported
 * with its JSON-RPC id, so that its sender need not wait for a timeout.
 */
export function limitLines(
  maxBytes: number,
  onSkip: (id: RequestId | undefined) => void,
): Transform {
  const splitter = new LineSplitter(maxBytes);
  let head = '';

  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (const { kind, bytes } of splitter.split(chunk)) {
        if (kind === 'whole') this.push(bytes);
        else if (kind === 'tooLong') head = bytes.toString('utf8', 0, HEAD_BYTES);
        else onSkip(findId(head, String(bytes)));
      }
      done();
    },
  });
}

const HEAD_BYTES = 512;
const ID = String.raw`"id"\s*:\s*(?:(-?\d+)|"([^"\\]*)")`;

/** The id stands before the first nested object or after the last, wherever the client put `params`. */
function findId(head: string, tail: string): RequestId | undefined {
  const [, number, text] =
    new RegExp(String.raw`^\s*\{[^{]*?${ID}`).exec(head) ??
    new RegExp(String.raw`${ID}[^}]*\}\s*$`).exec(tail) ??
    [];
  return number === undefined ? text : Number(number);
}
