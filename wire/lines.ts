const NEWLINE = 0x0a;
/** How much of the end of a skipped line is kept. */
const TAIL_BYTES = 512;

export interface Line {
  /**
   * - `whole`: a line within the limit, with its newline.
   * - `tooLong`: the start of a line, as soon as it passes the limit. The rest is not kept.
   * - `skipped`: the last bytes of that line, once it has ended.
   */
  readonly kind: 'whole' | 'tooLong' | 'skipped';
  readonly bytes: Buffer;
}

/**
 * Cuts a stream of bytes into lines of at most `maxBytes`, the newline included. It scans each byte
 * once, decodes nothing, and holds no more than the limit and one chunk. `readline` has no limit,
 * and `split2` scans its whole buffer again for each chunk.
 */
export class LineSplitter {
  readonly #maxBytes: number;
  #pieces: Buffer[] = [];
  #size = 0;
  /** Set while the rest of a line that is too long goes by. */
  #tail: Buffer | undefined;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  *split(chunk: Buffer): Generator<Line, void> {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      yield* this.#add(chunk.subarray(start, end));
      start = end;
    }
  }

  /** Takes the line that has no newline yet. It is empty if there is none, or it was too long. */
  flush(): Buffer {
    const bytes = Buffer.concat(this.#pieces);
    this.#pieces = [];
    this.#size = 0;
    return bytes;
  }

  *#add(piece: Buffer): Generator<Line, void> {
    if (this.#tail) {
      this.#tail = tailOf(this.#tail, piece);
    } else {
      this.#pieces.push(piece);
      this.#size += piece.length;
      if (this.#size > this.#maxBytes) {
        const bytes = this.flush();
        this.#tail = tailOf(bytes);
        yield { kind: 'tooLong', bytes };
      }
    }
    if (!endsWithNewline(piece)) return;
    const tail = this.#tail;
    this.#tail = undefined;
    yield tail ? { kind: 'skipped', bytes: tail } : { kind: 'whole', bytes: this.flush() };
  }
}

export const endsWithNewline = (bytes: Buffer): boolean => bytes.at(-1) === NEWLINE;

/** A copy, since a slice would keep the whole line in memory. */
const tailOf = (...parts: Buffer[]): Buffer =>
  Buffer.concat(parts.map((part) => part.subarray(-TAIL_BYTES))).subarray(-TAIL_BYTES);
