import { on } from 'node:events';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { type Batch, type Item, writeBatch } from './write-batch.js';

const BATCH_ITEMS = 256;
const BATCH_BYTES = 2 ** 21;
/** The walk that feeds them keeps a core busy itself. */
const THREADS = availableParallelism() > 2 ? 2 : 1;
const MAX_WAITING_BATCHES = 24;

interface Thread {
  readonly worker: Worker;
  /** One for each batch, in order. It rejects with the thread's error. */
  readonly replies: AsyncIterator<unknown>;
}

/**
 * Makes many small files. The kernel's work for each is most of what a copy costs, so threads share
 * it. A tree that fits in one batch starts none.
 */
export class TreeWriter {
  readonly #granted: number;
  readonly #threads: Thread[] = [];
  readonly #sent: { readonly thread: Thread; readonly sequels: readonly (() => void)[] }[] = [];
  #items: Item[] = [];
  #contents: Buffer[] = [];
  #sequels: (() => void)[] = [];
  #bytes = 0;

  /** `granted` are the permissions that the umask leaves to a new folder. */
  constructor(granted: number) {
    this.#granted = granted;
  }

  /** Gives a promise only if the caller must wait for the threads to catch up. */
  add(item: Item, content: Buffer): Promise<undefined> | undefined {
    this.#items.push(item);
    this.#contents.push(content);
    this.#bytes += item.size;
    if (this.#items.length < BATCH_ITEMS && this.#bytes < BATCH_BYTES) return undefined;
    this.#send();
    return this.#waitUntilAtMost(MAX_WAITING_BATCHES);
  }

  /** Runs `sequel` once all that was added so far is written, and after the earlier sequels. */
  afterWrites(sequel: () => void): void {
    this.#sequels.push(sequel);
  }

  async finish(): Promise<void> {
    writeBatch(this.#takeBatch());
    await this.#waitUntilAtMost(0);
    for (const sequel of this.#sequels) sequel();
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

  /** The threads take turns. */
  #send(): void {
    const thread = (this.#threads.length === THREADS && this.#threads.shift()) || startThread();
    this.#threads.push(thread);
    thread.worker.postMessage(this.#takeBatch());
    this.#sent.push({ thread, sequels: this.#sequels.splice(0) });
  }

  async #waitUntilAtMost(batches: number): Promise<undefined> {
    for (const { thread, sequels } of this.#sent.splice(0, this.#sent.length - batches)) {
      await thread.replies.next();
      for (const sequel of sequels) sequel();
    }
  }
}

function startThread(): Thread {
  const script = createRequire(import.meta.url).resolve('#copy-writer');
  const worker = new Worker(script, { execArgv: [] });
  return { worker, replies: on(worker, 'message') };
}
