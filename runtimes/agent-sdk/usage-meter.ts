import type { SessionHost } from '../runtime.js';
import type { Message, Usage } from './messages.js';

/** Adds up a task's tokens, its subagents' included. */
export class UsageMeter {
  readonly #host: SessionHost;
  /** By reply: each block of a reply is a message of its own, and repeats the reply's figures. */
  readonly #ofTurn = new Map<string, Usage>();
  readonly #ofSubagents = new Map<string, Usage>();
  readonly #ofEndedTurns: Usage[] = [];

  constructor(host: SessionHost) {
    this.#host = host;
  }

  replied({ message, parent_tool_use_id: isSubagent }: Message<'assistant'>): void {
    if (!message.id || !message.usage) return;
    (isSubagent ? this.#ofSubagents : this.#ofTurn).set(message.id, message.usage);
    this.#report();
  }

  /** A reply's token counts are those at its first token. The result has the turn's final counts. */
  turnEnded({ usage }: Message<'result'>): void {
    if (!usage?.output_tokens) return;
    this.#ofTurn.clear();
    this.#ofEndedTurns.push(usage);
    this.#report();
  }

  #report(): void {
    const all = [...this.#ofEndedTurns, ...this.#ofTurn.values(), ...this.#ofSubagents.values()];
    const sum = (key: keyof Usage): number => all.reduce((total, usage) => total + usage[key], 0);
    const cached = sum('cache_read_input_tokens');
    this.#host.usage({
      input_tokens: sum('input_tokens') + sum('cache_creation_input_tokens') + cached,
      cached_input_tokens: cached,
      output_tokens: sum('output_tokens'),
    });
  }
}
