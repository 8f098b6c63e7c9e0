// Decides whether a copy gets its own version of something that git ignores, or borrows it.

import { type Directory, type Entry, statusOf, walk } from '../../files/walk.js';
import { unlessUnreadable } from '../../linux/unless.js';
import type { Loan } from '../../persistence/copies.js';
import type { NewLoan } from '../loans.js';

interface Size {
  readonly bytes: number;
  readonly entries: number;
}

/**
 * A smaller folder is copied, since a mount can be neither removed nor renamed. Data may be larger,
 * as many builds begin by removing the folder of their output.
 */
export const WORTH_LENDING: Record<Loan['kind'], Size> = {
  cache: { bytes: 2 ** 25, entries: 1000 },
  data: { bytes: 2 ** 26, entries: 20_000 },
};
/** What cannot be overlaid is copied until it has taken this much in all. */
const MAX_COPIED_BYTES = 2 ** 31;
const ALWAYS_COPIED_BYTES = 2 ** 20;

export class Lender {
  readonly loans: NewLoan[] = [];
  readonly #hasOverlays: boolean;
  readonly #signal: AbortSignal;
  #bytesLeft: number;

  constructor(hasOverlays: boolean, maxCopiesBytes: number, signal: AbortSignal) {
    this.#hasOverlays = hasOverlays;
    this.#signal = signal;
    this.#bytesLeft = Math.min(MAX_COPIED_BYTES, maxCopiesBytes / 4);
  }

  /** What is lent joins `loans`. */
  async choose(
    entry: Entry,
    directory: Directory<unknown>,
    kind: Loan['kind'],
  ): Promise<'copy' | 'hollow'> {
    const mayOverlay = this.#hasOverlays && entry.type === 'directory';
    const room = Math.max(this.#bytesLeft, ALWAYS_COPIED_BYTES);
    const most = mayOverlay ? WORTH_LENDING[kind] : { bytes: room, entries: Infinity };
    const bytes = await this.#measure(entry, directory, most);
    if (bytes > Math.min(room, most.bytes)) {
      this.loans.push({ path: entry.path, kind, isReadOnly: !mayOverlay });
      return 'hollow';
    }
    this.#bytesLeft -= bytes;
    return 'copy';
  }

  /** It stops counting past `most`. Too many entries count as endless bytes. */
  async #measure(entry: Entry, directory: Directory<unknown>, most: Size): Promise<number> {
    if (entry.type !== 'directory') return statusOf(entry, directory)?.size ?? 0;
    const folder = unlessUnreadable(() => directory.handle.openReadableBeneath(entry.name));
    if (!folder) return 0;
    let bytes = 0;
    const { capped } = await walk(
      `${folder.path}/.`,
      {
        maxEntries: most.entries,
        visit(inner, parent) {
          bytes += statusOf(inner, parent)?.size ?? 0;
          return bytes > most.bytes ? 'stop' : undefined;
        },
      },
      { signal: this.#signal },
    ).finally(() => folder.close());
    return capped ? Infinity : bytes;
  }
}
