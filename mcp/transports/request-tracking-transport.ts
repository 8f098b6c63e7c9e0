import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

/** A stdio transport that knows which requests it has yet to answer. */
export class RequestTrackingTransport extends StdioServerTransport {
  readonly #unanswered = new Set<unknown>();
  #onAnswered: (() => void) | undefined;

  override start(): Promise<void> {
    const deliver = this.onmessage;
    this.onmessage = (message) => {
      if ('method' in message && 'id' in message) this.#unanswered.add(message.id);
      else if ('method' in message && message.method === 'notifications/cancelled') {
        this.#settle(message.params?.requestId);
      }
      deliver?.(message);
    };
    return super.start();
  }

  override send(message: JSONRPCMessage): Promise<void> {
    const sent = super.send(message);
    if (!('method' in message)) this.#settle(message.id);
    return sent;
  }

  /** Resolves once every request has had its answer, or after `limitMs`. */
  answered(limitMs: number): Promise<void> {
    return new Promise((resolve) => {
      if (this.#unanswered.size === 0) resolve();
      this.#onAnswered = resolve;
      setTimeout(resolve, limitMs).unref();
    });
  }

  #settle(id: unknown): void {
    this.#unanswered.delete(id);
    if (this.#unanswered.size === 0) this.#onAnswered?.();
  }
}
