import type { Readable } from 'node:stream';
import { SCREEN_COLUMNS, Screen } from './screen.js';

interface Options {
  /** Takes host paths out of whole lines. */
  readonly mask: (text: string) => string;
  readonly maxBytes: number;
  /** `text` is final. `unsettled` follows it for now, and the next call replaces it. */
  readonly append: (text: string, unsettled: string) => Promise<void>;
}

const LONGEST_HELD_LINE = 16_384;
const KEPT_END_CHARACTERS = 65_536;

/**
 * Copies a command's output as it comes, in the form that a terminal would show. Of more than
 * `maxBytes` it keeps the beginning and the end, with a line between them that says how much is missing.
 */
export async function copyOutput(output: Readable, options: Options): Promise<void> {
  const { mask, maxBytes, append } = options;
  const screen = new Screen();
  let keptBytes = 0;
  let laterBytes = 0;
  let end = '';

  function takeLongLine(): string {
    if (screen.lineLength <= LONGEST_HELD_LINE) return '';
    const text = mask(screen.text);
    // The end is held back, since the next chunk may finish a path in it.
    const rest = lastCharacters(text, 2 * SCREEN_COLUMNS);
    screen.restartWith(rest);
    return text.slice(0, text.length - rest.length);
  }

  function unsettled(): string {
    const missing = laterBytes - Buffer.byteLength(end);
    const gap = missing > 0 ? `\n[ServerFS left out ${missing} bytes here]\n` : '';
    return gap + end + mask(screen.text);
  }

  for await (const chunk of output.setEncoding('utf8')) {
    screen.write(chunk as string);
    const text = mask(screen.takeLines()) + takeLongLine();
    const size = Buffer.byteLength(text);
    const fits = laterBytes === 0 && keptBytes + size <= maxBytes;
    if (fits) keptBytes += size;
    else {
      laterBytes += size;
      end = lastCharacters(end + text, KEPT_END_CHARACTERS);
    }
    await append(fits ? text : '', unsettled());
  }
  await append(unsettled(), '');
}

/** Takes one more if the cut would part a surrogate pair. */
const lastCharacters = (text: string, count: number): string =>
  text.slice(/[\uDC00-\uDFFF]/.test(text.at(-count) ?? '') ? -count - 1 : -count);
