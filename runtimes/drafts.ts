import type { SessionHost } from './runtime.js';

/**
 * Gathers what the agent says: each answer that it has given, and then its newest message. Tokens
 * stay in memory, since storing each one would cost a write.
 */
export class Drafts {
  readonly #host: SessionHost;
  #answers = '';
  #newest = '';
  #unfinished = '';

  constructor(host: SessionHost) {
    this.#host = host;
  }

  /** The task's result, if it ends now. */
  get text(): string {
    return paragraphs(this.#answers, this.#newest);
  }

  streamed(text: string): void {
    this.#unfinished += text;
    this.#host.heartbeat();
  }

  /** The next message replaces this one, unless `keep` comes first. */
  finished(message: string): void {
    this.#unfinished = '';
    if (!message) return;
    this.#newest = message;
    this.#host.draft(this.text);
  }

  /** Marks the newest message as an answer, which stays whatever follows it. */
  keep(): void {
    this.#answers = this.text;
    this.#newest = '';
  }

  /** Hands over a message that was cut off. */
  flush(): void {
    this.finished(this.#unfinished);
  }
}

export const paragraphs = (...texts: string[]): string => texts.filter(Boolean).join('\n\n');
