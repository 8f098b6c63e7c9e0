import { setImmediate } from 'node:timers/promises';

/** Cuts long work on the event loop into slices, so that other calls get their turn. */
export class Pacer {
  readonly #signal: AbortSignal | undefined;
  #sliceEnd = performance.now() + SLICE_MS;

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  get due(): boolean {
    return performance.now() > this.#sliceEnd;
  }

  /** Rejects once the caller has given up. */
  async rest(): Promise<void> {
    await setImmediate();
    this.#signal?.throwIfAborted();
    this.#sliceEnd = performance.now() + SLICE_MS;
  }
}

const SLICE_MS = 0.5;
