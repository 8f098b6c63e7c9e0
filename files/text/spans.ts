import { indexOfUnit, lastIndexOfUnit } from './encoding.js';
import type { TextFile } from './text-file.js';

/** Whole lines, or a piece of one line if that line alone is over the limit. */
export interface Span {
  readonly offset: number;
  readonly bytes: Buffer;
  readonly lines: number;
  readonly isPiece: boolean;
}

export interface SpanLimits {
  readonly maxLines: number;
  /** Counted after the text is converted to UTF-8. */
  readonly maxBytes: number;
}

/** The lines from `offset` on. */
export async function spanFrom(text: TextFile, offset: number, limits: SpanLimits): Promise<Span> {
  const { newline } = text.encoding;
  const window = await text.read(offset, budgetOf(text, limits));
  const isLast = offset + window.length === text.size;
  let end = 0;
  let lines = 0;
  for (; lines < limits.maxLines && end < window.length; lines += 1) {
    const found = indexOfUnit(window, newline, end);
    if (found === -1 && !isLast) break;
    end = found === -1 ? window.length : found + newline.length;
  }
  if (lines > 0 || isLast) return { offset, bytes: window.subarray(0, end), lines, isPiece: false };

  const bytes = wholeCharacters(text, (cut) => window.subarray(0, window.length - cut));
  return { offset, bytes, lines: 1, isPiece: true };
}

/** The last lines. */
export async function lastSpan(text: TextFile, limits: SpanLimits): Promise<Span> {
  const { newline } = text.encoding;
  const unit = newline.length;
  // One unit more shows whether the earliest line that could fit begins there.
  const budget = budgetOf(text, limits) + unit;
  const length = Math.min(budget, text.size);
  const window = await text.read(text.size - length, length);
  const isFirst = length < budget;
  let start = length;
  let lines = 0;
  for (; lines < limits.maxLines && start > 0; lines += 1) {
    const found = lastIndexOfUnit(window, newline, start - unit);
    if (found === -1 && !isFirst) break;
    start = found === -1 ? 0 : found + unit;
  }

  const isPiece = lines === 0 && length > 0;
  const bytes = isPiece
    ? wholeCharacters(text, (cut) => window.subarray(unit + cut))
    : window.subarray(start);
  return { offset: text.size - bytes.length, bytes, lines: isPiece ? 1 : lines, isPiece };
}

const MAX_CHARACTER_BYTES = 4;

function budgetOf({ encoding }: TextFile, { maxBytes }: SpanLimits): number {
  const unit = encoding.newline.length;
  return Math.max(Math.floor(maxBytes / encoding.growth / unit) * unit, MAX_CHARACTER_BYTES);
}

/** The longest of the slices that decodes. If none does, decoding it will say why. */
function wholeCharacters(text: TextFile, shortenedBy: (cut: number) => Buffer): Buffer {
  for (let cut = 0; cut < MAX_CHARACTER_BYTES; cut += 1) {
    if (text.encoding.decode(shortenedBy(cut)) !== undefined) return shortenedBy(cut);
  }
  return shortenedBy(0);
}
