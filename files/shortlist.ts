import type { Pacer } from './pacer.js';

/**
 * Keeps the first `capacity` strings in code-point order. It is a heap with the last on top, so
 * that ordering a huge directory never takes one long step.
 */
export class Shortlist {
  readonly #capacity: number;
  readonly #heap: string[] = [];
  /** Whether anything was offered that did not fit. */
  overflowed = false;

  constructor(capacity = Number.POSITIVE_INFINITY) {
    this.#capacity = capacity;
  }

  add(item: string): void {
    const heap = this.#heap;
    if (heap.length >= this.#capacity) {
      this.overflowed = true;
      if (comesAfter(heap[0], item)) this.#sink(item);
      return;
    }
    let at = heap.length;
    for (
      let above = (at - 1) >> 1;
      at > 0 && comesAfter(item, heap[above]);
      above = (at - 1) >> 1
    ) {
      heap[at] = heap[above] ?? '';
      at = above;
    }
    heap[at] = item;
  }

  /** Takes out, in order, all but the first `offset`. */
  async drain(pacer: Pacer, offset = 0): Promise<string[]> {
    const heap = this.#heap;
    const items: string[] = [];
    while (heap.length > offset) {
      if (items.push(heap[0] ?? '') % 256 === 0 && pacer.due) await pacer.rest();
      const leaf = heap.pop() ?? '';
      if (heap.length > 0) this.#sink(leaf);
    }
    return items.reverse();
  }

  /** Puts `item` in place of the top. */
  #sink(item: string): void {
    const heap = this.#heap;
    let at = 0;
    for (let below = 1; below < heap.length; below = 2 * at + 1) {
      if (comesAfter(heap[below + 1], heap[below])) below += 1;
      if (!comesAfter(heap[below], item)) break;
      heap[at] = heap[below] ?? '';
      at = below;
    }
    heap[at] = item;
  }
}

/** `>` alone compares UTF-16 units, which puts emoji before U+E000 to U+FFFF. */
export function comesAfter(a = '', b = ''): boolean {
  if (!HIGH_UNIT.test(a) || !HIGH_UNIT.test(b)) return a > b;
  return Buffer.compare(Buffer.from(a), Buffer.from(b)) > 0;
}

const HIGH_UNIT = /[\uD800-\uFFFF]/;
