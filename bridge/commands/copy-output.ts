import type { Readable } from 'node:stream';
import { SCREEN_COLUMNS, Screen } from './screen.js';

interface Options {
  /** Takes host paths and the values of logins out of whole lines. */
  readonly mask: (text: string) => string;
  /** The texts that `mask` hides, so that a part of one is hidden too. None has a line break. */
  readonly hidden?: () => readonly string[];
  readonly maxBytes: number;
  /** `text` is final. `unsettled` follows it for now, and the next call replaces it. */
  readonly append: (text: string, unsettled: string) => Promise<void>;
}

const LONGEST_HELD_LINE = 16_384;
const KEPT_END_CHARACTERS = 65_536;
/** A shorter start of a hidden text gives nothing away, and ordinary words may end in it. */
const SHORTEST_HIDDEN_START = 8;

/**
 * Copies a command's output as it comes, in the form that a terminal would show. Of more than
 * `maxBytes` it keeps the beginning and the end, with a line between them that says how much is missing.
 */
export async function copyOutput(output: Readable, options: Options): Promise<void> {
  const { mask, hidden = () => [], maxBytes, append } = options;
  const screen = new Screen(hidden);
  let keptBytes = 0;
  let laterBytes = 0;
  let end = '';

  function takeLongLine(): string {
    if (screen.lineLength <= LONGEST_HELD_LINE) return '';
    const text = mask(screen.text);
    const cut = Math.min(startOfPartial(text, hidden(), 1), text.length - 2 * SCREEN_COLUMNS);
    const rest = lastCharacters(text, text.length - Math.max(cut, 0));
    screen.restartWith(rest);
    return text.slice(0, text.length - rest.length);
  }

  /** A command can pause, or be stopped, in the middle of a hidden text. */
  function unsettled(): string {
    const missing = laterBytes - Buffer.byteLength(end);
    const gap = missing > 0 ? `\n[ServerFS left out ${missing} bytes here]\n` : '';
    const lines = mask(screen.text)
      .split('\n')
      .map((line) => {
        const cut = startOfPartial(line, hidden(), SHORTEST_HIDDEN_START);
        return cut < line.length ? `${line.slice(0, cut)}…` : line;
      });
    return gap + end + lines.join('\n');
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

/** Where `text` ends in at least `shortest` characters of the start of a hidden text, or its length. */
function startOfPartial(text: string, hidden: readonly string[], shortest: number): number {
  let first = text.length;
  for (const whole of hidden.filter(({ length }) => length > shortest)) {
    const start = whole.slice(0, shortest);
    let at = text.indexOf(start, text.length - whole.length);
    while (at !== -1 && !whole.startsWith(text.slice(at))) at = text.indexOf(start, at + 1);
    if (at !== -1) first = Math.min(first, at);
  }
  return first;
}

/** Takes one more if the cut would part a surrogate pair. */
const lastCharacters = (text: string, count: number): string =>
  text.slice(/[\uDC00-\uDFFF]/.test(text.at(-count) ?? '') ? -count - 1 : -count);
