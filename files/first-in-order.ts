import TinyQueue from 'tinyqueue';
import type { Pacer } from './pacer.js';

/**
 * Keeps the first `capacity` strings in code-point order. It uses a heap, because sorting a huge
 * directory in one step would block every other call.
 */
export class FirstInOrder {
  readonly #capacity: number;
  /** The string that sorts last is on top, since that is the one to drop. */
  readonly #heap = new TinyQueue<string>([], (a, b) => (comesAfter(a, b) ? -1 : 1));
  /** Whether more than `capacity` strings were added. */
  overflowed = false;

  constructor(capacity = Number.POSITIVE_INFINITY) {
    this.#capacity = capacity;
  }

  add(item: string): void {
    if (this.#heap.length >= this.#capacity) {
      this.overflowed = true;
      if (!comesAfter(this.#heap.peek() ?? '', item)) return;
      this.#heap.pop();
    }
    this.#heap.push(item);
  }

  /** Removes all but the first `offset` strings, and returns them in order. */
  async drain(pacer: Pacer, offset = 0): Promise<string[]> {
    const items: string[] = [];
    while (this.#heap.length > offset) {
      if (items.push(this.#heap.pop() ?? '') % 256 === 0 && pacer.due) await pacer.rest();
    }
    return items.reverse();
  }
}

/** `>` alone compares UTF-16 units, which puts emoji before U+E000 to U+FFFF. */
export function comesAfter(a: string, b: string): boolean {
  if (!HIGH_UNIT.test(a) || !HIGH_UNIT.test(b)) return a > b;
  return Buffer.compare(Buffer.from(a), Buffer.from(b)) > 0;
}

const HIGH_UNIT = /[\uD800-\uFFFF]/;
