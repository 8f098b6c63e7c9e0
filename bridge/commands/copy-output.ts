import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';

interface Options {
  /** Takes host paths out of the text. */
  readonly mask: (text: string) => string;
  readonly maxBytes: number;
  readonly append: (text: string) => Promise<void>;
}

/** A line is held back until it ends, so that no path or colour code is cut in two. */
const LONGEST_HELD_LINE = 16_384;
const KEPT_END_CHARACTERS = 65_536;

/**
 * Copies a command's output, without colours, as it comes. Of more than `maxBytes` it keeps the
 * beginning and the end, with a line between them that says how much is missing.
 */
export async function copyOutput(output: Readable, options: Options): Promise<void> {
  const { mask, maxBytes, append } = options;
  let keptBytes = 0;
  let laterBytes = 0;
  let end = '';
  for await (const lines of wholeLines(output)) {
    const text = mask(stripVTControlCharacters(lines));
    const size = Buffer.byteLength(text);
    if (laterBytes === 0 && keptBytes + size <= maxBytes) {
      keptBytes += size;
      await append(text);
    } else {
      laterBytes += size;
      end = (end + text).slice(-KEPT_END_CHARACTERS);
    }
  }
  const missing = laterBytes - Buffer.byteLength(end);
  await append(missing > 0 ? `\n[ServerFS left out ${missing} bytes here]\n${end}` : end);
}

async function* wholeLines(output: Readable): AsyncGenerator<string> {
  let held = '';
  for await (const chunk of output.setEncoding('utf8')) {
    const text = held + (chunk as string);
    const lineEnd = text.lastIndexOf('\n') + 1;
    const cut = text.length - lineEnd > LONGEST_HELD_LINE ? text.length : lineEnd;
    held = text.slice(cut);
    yield text.slice(0, cut);
  }
  yield held;
}
