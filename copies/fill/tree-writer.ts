import { EventEmitter, once } from 'node:events';
import { chmodSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { toSystemPath } from '../../linux/names.js';
import { type Batch, type Item, writeBatch } from './write-batch.js';

const BATCH_ITEMS = 256;
const BATCH_BYTES = 2 ** 22;
const THREADS = Math.min(availableParallelism(), 4);
const MAX_WAITING_BATCHES = 8 * THREADS;

/**
 * Makes many small files. The kernel's work for each is most of what a copy costs, so threads share
 * it. A tree that fits in one batch starts none.
 */
export class TreeWriter {
  readonly #granted: number;
  readonly #threads: { readonly worker: Worker; waiting: number }[] = [];
  readonly #progress = new EventEmitter();
  /** The folders whose permissions differ from those of a new one. */
  readonly #unusual: Item[] = [];
  /** These are made last, so that nothing can be written through one. */
  readonly #links: [path: string, target: Buffer][] = [];
  #items: Item[] = [];
  #contents: Buffer[] = [];
  #bytes = 0;
  #error: unknown;

  /** `granted` are the permissions that the umask leaves to a new folder. */
  constructor(granted: number) {
    this.#granted = granted;
  }

  /** Gives a promise only if the caller must wait for the threads to catch up. */
  add(item: Item, content?: Buffer): Promise<undefined> | undefined {
    if (item.kind === 'link' && content) return void this.#links.push([item.path, content]);
    this.#items.push(item);
    if (content) this.#contents.push(content);
    if (item.kind === 'directory' && item.permissions !== this.#granted) this.#unusual.push(item);
    this.#bytes += item.size;
    if (this.#items.length < BATCH_ITEMS && this.#bytes < BATCH_BYTES) return undefined;
    this.#send();
    return this.#waitUntilAtMost(MAX_WAITING_BATCHES);
  }

  async finish(): Promise<void> {
    writeBatch(this.#takeBatch());
    await this.#waitUntilAtMost(0);
    for (const [path, target] of this.#links) symlinkSync(target, toSystemPath(path));
    for (const { path, permissions } of this.#unusual.toReversed()) {
      chmodSync(toSystemPath(path), permissions);
    }
  }

  /** Resolves once no thread can write any more. */
  async close(): Promise<void> {
    await Promise.all(this.#threads.map(({ worker }) => worker.terminate()));
  }

  #takeBatch(): Batch {
    const batch = { items: this.#items, bytes: Buffer.concat(this.#contents) };
    [this.#items, this.#contents, this.#bytes] = [[], [], 0];
    return { ...batch, granted: this.#granted };
  }

  #send(): void {
    if (this.#threads.length < THREADS) this.#startThread();
    const idlest = this.#threads.reduce((a, b) => (b.waiting < a.waiting ? b : a));
    idlest.waiting += 1;
    idlest.worker.postMessage(this.#takeBatch());
  }

  #startThread(): void {
    const script = createRequire(import.meta.url).resolve('#copy-writer');
    const thread = { worker: new Worker(script, { execArgv: [] }), waiting: 0 };
    thread.worker.on('message', () => {
      thread.waiting -= 1;
      this.#progress.emit('change');
    });
    thread.worker.on('error', (error) => {
      this.#error ??= error;
      this.#progress.emit('change');
    });
    this.#threads.push(thread);
  }

  async #waitUntilAtMost(batches: number): Promise<undefined> {
    const waiting = (): number => this.#threads.reduce((sum, thread) => sum + thread.waiting, 0);
    while (!this.#error && waiting() > batches) await once(this.#progress, 'change');
    if (this.#error) throw this.#error;
  }
}
