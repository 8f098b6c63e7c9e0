import type { ContentChunk } from '@agentclientprotocol/sdk';
import { Drafts } from '../drafts.js';
import type { SessionHost } from '../runtime.js';
import type { AnnouncedNotice } from './notices.js';

/** Cuts an agent's stream of text into messages, and knows whether the last one is an answer. */
export class Transcript {
  /** An error that the agent's program reported, if the agent has done nothing since. */
  failure: AnnouncedNotice | undefined;

  readonly #host: SessionHost;
  readonly #drafts: Drafts;
  /** The texts that will repeat a notice, and so are not the agent's words. */
  readonly #echoes = new Set<string>();
  #messageId: string | null | undefined;
  #text = '';
  #hasAnswered = false;

  constructor(host: SessionHost) {
    this.#host = host;
    this.#drafts = new Drafts(host);
  }

  said({ content, messageId }: ContentChunk): void {
    if (content.type !== 'text' || !content.text || this.#echoes.delete(content.text)) return;
    if (messageId && messageId !== this.#messageId) this.endMessage();
    this.#messageId = messageId ?? this.#messageId;
    this.#text += content.text;
    this.failure = undefined;
  }

  announced(notice: AnnouncedNotice): void {
    const { echo, isError, message } = notice;
    this.#echoes.add(echo);
    if (isError) this.failure = notice;
    this.#host.event(isError ? 'provider.error' : 'provider.notice', { message });
  }

  /** What the agent said before it called a tool is not its answer. */
  calledTool(): void {
    this.endMessage();
    this.#hasAnswered = false;
    this.failure = undefined;
  }

  endMessage(): void {
    const text = this.#text;
    this.#text = '';
    if (!text.trim()) return;
    this.#hasAnswered = true;
    this.#drafts.finished(text);
    this.#host.event('agent.message', { text });
  }

  /** The task's answers so far. `undefined` if the agent said nothing after its last tool call. */
  endTurn(): string | undefined {
    this.endMessage();
    if (!this.#hasAnswered) return undefined;
    this.#hasAnswered = false;
    this.#drafts.keep();
    return this.#drafts.text;
  }
}
