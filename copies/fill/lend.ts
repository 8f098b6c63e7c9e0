// Decides whether a copy gets its own version of something that git ignores, or borrows it.
import { statusOf, walk } from '../../files/walk.js';

export interface Size {
  readonly bytes: number;
  readonly entries: number;
}

/** A smaller folder is copied, since a mount can be neither removed nor renamed. */
const WORTH_LENDING: Size = { bytes: 2 ** 25, entries: 1000 };
/** What cannot be overlaid is copied until it has taken this much in all. */
const MAX_COPIED_BYTES = 2 ** 31;
const ALWAYS_COPIED_BYTES = 2 ** 20;

export class Lender {
  readonly #root: string;
  readonly #hasOverlays: boolean;
  readonly #signal: AbortSignal;
  #bytesLeft: number;

  constructor(root: string, hasOverlays: boolean, maxCopiesBytes: number, signal: AbortSignal) {
    this.#root = root;
    this.#hasOverlays = hasOverlays;
    this.#signal = signal;
    this.#bytesLeft = Math.min(MAX_COPIED_BYTES, maxCopiesBytes / 4);
  }

  /** For a file, or a folder that is too small to overlay. */
  chooseBySize(bytes: number): 'copy' | 'readOnly' {
    if (bytes > Math.max(this.#bytesLeft, ALWAYS_COPIED_BYTES)) return 'readOnly';
    this.#bytesLeft -= bytes;
    return 'copy';
  }

  async chooseForFolder(path: string): Promise<'copy' | 'overlay' | 'readOnly'> {
    const most = this.#hasOverlays
      ? WORTH_LENDING
      : { bytes: Math.max(this.#bytesLeft, ALWAYS_COPIED_BYTES), entries: Infinity };
    let bytes = 0;
    const { capped } = await walk(
      this.#root,
      {
        maxEntries: most.entries,
        visit(entry, directory) {
          bytes += statusOf(entry, directory)?.size ?? 0;
          return bytes > most.bytes ? 'stop' : undefined;
        },
      },
      { start: path, signal: this.#signal },
    );
    if (this.#hasOverlays && capped) return 'overlay';
    const choice = bytes > most.bytes ? 'readOnly' : this.chooseBySize(bytes);
    return choice === 'readOnly' && this.#hasOverlays ? 'overlay' : choice;
  }
}
