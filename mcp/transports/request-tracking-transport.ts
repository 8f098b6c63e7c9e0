import type { Readable, Writable } from 'node:stream';
import { type JSONRPCMessage, serializeMessage } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

interface OpenRequest {
  readonly bytes: number;
  readonly onSettled: (() => void)[];
}

/** Past this many bytes of unanswered requests, no more are read. */
const MAX_OPEN_BYTES = 64 * 2 ** 20;
/** What a request counts for beyond its text, so that at most 2,048 are open. */
const REQUEST_BYTES = 32 * 2 ** 10;

/** A stdio transport that knows which requests still lack a written answer. */
export class RequestTrackingTransport extends StdioServerTransport {
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #open = new Map<unknown, OpenRequest>();
  #openBytes = 0;
  #bytesSinceMessage = 0;
  #onAnswered: (() => void) | undefined;

  constructor(input: Readable, output: Writable) {
    // The SDK's own limit would end the connection, and with it every hosted task.
    super(input, output, { maxBufferSize: Number.POSITIVE_INFINITY });
    this.#input = input;
    this.#output = output;
  }

  override start(): Promise<void> {
    const deliver = this.onmessage;
    this.#input.on('data', (chunk: Buffer) => (this.#bytesSinceMessage += chunk.length));
    this.onmessage = (message) => {
      if ('method' in message && 'id' in message) this.#track(message.id);
      else if ('method' in message && message.method === 'notifications/cancelled') {
        this.#settle(message.params?.requestId);
      }
      this.#bytesSinceMessage = 0;
      deliver?.(message);
    };
    return super.start();
  }

  /** The SDK's `send` adds two listeners for each reply that waits, and does not say when it left. */
  override send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#output.write(serializeMessage(message), (error) => {
        if (!('method' in message)) this.#settle(message.id);
        if (error) reject(error);
        else resolve();
      });
    });
  }

  /** Resolves once the answer to this request is written, or the request is cancelled. */
  whenSent(id: unknown): Promise<void> | undefined {
    const request = this.#open.get(id);
    return request && new Promise((resolve) => request.onSettled.push(resolve));
  }

  /** Resolves once every request has had its answer, or after `limitMs`. */
  answered(limitMs: number): Promise<void> {
    return new Promise((resolve) => {
      if (this.#isIdle()) resolve();
      this.#onAnswered = resolve;
      setTimeout(resolve, limitMs).unref();
    });
  }

  #isIdle(): boolean {
    return this.#open.size === 0 && this.#input.readableLength === 0;
  }

  #track(id: unknown): void {
    if (this.#open.has(id)) return;
    const bytes = this.#bytesSinceMessage + REQUEST_BYTES;
    this.#open.set(id, { bytes, onSettled: [] });
    this.#openBytes += bytes;
    if (this.#openBytes > MAX_OPEN_BYTES) this.#input.pause();
  }

  #settle(id: unknown): void {
    const request = this.#open.get(id);
    if (!request) return;
    this.#open.delete(id);
    this.#openBytes -= request.bytes;
    for (const resolve of request.onSettled) resolve();
    if (this.#openBytes <= MAX_OPEN_BYTES) this.#input.resume();
    if (this.#isIdle()) this.#onAnswered?.();
  }
}
