import type { SessionHost } from './runtime.js';

/** Gathers the agent's newest message in memory, since storing each token would cost a write. */
export class Drafts {
  readonly #host: SessionHost;
  #unfinished = '';

  constructor(host: SessionHost) {
    this.#host = host;
  }

  streamed(text: string): void {
    this.#unfinished += text;
    this.#host.heartbeat();
  }

  finished(message: string): void {
    this.#unfinished = message;
    this.flush();
  }

  /** Hands over a message that was cut off. */
  flush(): void {
    if (this.#unfinished) this.#host.draft(this.#unfinished);
    this.#unfinished = '';
  }
}
