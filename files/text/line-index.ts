import { indexOfUnit } from './encoding.js';
import type { TextFile } from './text-file.js';

/** `column` counts bytes from the start of the line, and `offset` from the start of the text. */
interface Position {
  readonly line: number;
  readonly column: number;
  readonly offset: number;
}

export const START: Position = { line: 1, column: 0, offset: 0 };

const CHUNK_BYTES = 262_144;
const MAX_INDEXES = 32;

const recent = new Map<string, LineIndex>();

/** Known positions in one version of a file, so that a later page does not rescan the earlier ones. */
export class LineIndex {
  /** Where each chunk that has been scanned ends. */
  readonly #landmarks: Position[] = [START];

  /** The index of `text` at `revision`, kept from an earlier call if there was one lately. */
  static of(text: TextFile, revision: string): LineIndex {
    if (text.size <= CHUNK_BYTES) return new LineIndex();
    const key = `${revision} ${text.encoding.name}`;
    const index = recent.get(key) ?? new LineIndex();
    recent.delete(key);
    recent.set(key, index);
    const [oldest = ''] = recent.keys();
    if (recent.size > MAX_INDEXES) recent.delete(oldest);
    return index;
  }

  /** The offset of a position, or `undefined` if the file or that line ends before it. */
  async seek(
    text: TextFile,
    line: number,
    column: number,
    signal: AbortSignal,
  ): Promise<number | undefined> {
    const isBefore = (known: Position): boolean =>
      known.line < line || (known.line === line && known.column <= column);
    let at = this.#landmarks.findLast(isBefore) ?? START;
    let scratch: Buffer | undefined;
    while (at.line !== line || at.column !== column) {
      if (at.line > line || at.offset >= text.size) return undefined;
      signal.throwIfAborted();
      scratch ??= Buffer.allocUnsafe(CHUNK_BYTES);
      const chunk = await text.read(at.offset, CHUNK_BYTES, scratch);
      at = this.#remember(advance(at, chunk, text.encoding.newline, line, column));
    }
    return at.offset;
  }

  /** The number of the line that holds `offset`. */
  async lineAt(text: TextFile, offset: number, signal: AbortSignal): Promise<number> {
    await this.seek({ ...text, size: offset }, Number.POSITIVE_INFINITY, 0, signal);
    const at = this.#landmarks.findLast((known) => known.offset <= offset) ?? START;
    return advance(at, await text.read(at.offset, offset - at.offset), text.encoding.newline).line;
  }

  #remember(position: Position): Position {
    if (position.offset === this.#landmarks.length * CHUNK_BYTES) this.#landmarks.push(position);
    return position;
  }
}

/** Moves through `chunk`, which begins at `from`, and stops early at the goal or past its line. */
function advance(
  from: Position,
  chunk: Buffer,
  newline: Buffer,
  goalLine = Number.POSITIVE_INFINITY,
  goalColumn = 0,
): Position {
  let { line, column } = from;
  let index = 0;
  while (line <= goalLine) {
    const found = indexOfUnit(chunk, newline, index);
    const goal = line === goalLine ? index + goalColumn - column : chunk.length;
    if (found === -1 || found >= goal) {
      const stop = Math.min(goal, chunk.length);
      return { line, column: column + stop - index, offset: from.offset + stop };
    }
    line += 1;
    column = 0;
    index = found + newline.length;
  }
  return { line, column, offset: from.offset + index };
}
