import { Drafts, paragraphs } from '../drafts.js';
import type { SessionHost } from '../runtime.js';
import { isBookkeeping } from './tools.js';

/**
 * Finds the agent's answers among its messages, since a result holds only the last message. An
 * answer is all that the agent said between its last piece of work and the end of its reply.
 */
export class Answers {
  readonly #drafts: Drafts;
  #sinceLastWork = '';
  #unfinished = '';
  #isCutOff = false;

  constructor(host: SessionHost) {
    this.#drafts = new Drafts(host);
  }

  get text(): string {
    return this.#drafts.text;
  }

  streamed(text: string): void {
    this.#unfinished += text;
  }

  /** Hands over a message that the end of the task cut off. */
  flush(): void {
    if (this.#unfinished) this.said(this.#unfinished);
  }

  said(text: string): void {
    this.#unfinished = '';
    const before = this.#sinceLastWork;
    this.#sinceLastWork = this.#isCutOff ? before + text : paragraphs(before, text);
    this.#isCutOff = false;
    this.#drafts.finished(this.#sinceLastWork);
  }

  /** The reply reached the output limit, so the next one goes on in the middle of a sentence. */
  cutOff(): void {
    this.#isCutOff = true;
  }

  called(tool: string): void {
    if (!isBookkeeping(tool)) this.#sinceLastWork = '';
  }

  /** The CLI or a hook has told the agent to go on. */
  prompted(): void {
    if (!this.#isCutOff) this.#keep();
  }

  turnEnded(result: string | null | undefined): void {
    if (result && !this.#sinceLastWork) this.said(result);
    this.#keep();
  }

  #keep(): void {
    if (this.#sinceLastWork) this.#drafts.keep();
    this.#sinceLastWork = '';
  }
}
