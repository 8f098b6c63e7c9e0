import { setImmediate } from 'node:timers/promises';

/** Cuts long work on the event loop into slices, so that other calls can run in between. */
export class Pacer {
  readonly #signal: AbortSignal | undefined;
  #sliceEnd = performance.now() + SLICE_MS;

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  get due(): boolean {
    return performance.now() > this.#sliceEnd;
  }

  /** Lets other work run. Rejects if the signal has been aborted. */
  async rest(): Promise<void> {
    await setImmediate();
    this.#signal?.throwIfAborted();
    this.#sliceEnd = performance.now() + SLICE_MS;
  }
}

/** Too short to feel, and long enough that the rests cost little. */
const SLICE_MS = 2;
