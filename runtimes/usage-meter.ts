import type { TokenUsage } from '../contract/tasks.js';
import type { SessionHost } from './runtime.js';

/** Adds up a task's tokens, its subagents' included, and reports each new total. */
export class UsageMeter {
  readonly #host: SessionHost;
  readonly #counts = new Map<string | symbol, TokenUsage>();

  constructor(host: SessionHost) {
    this.#host = host;
  }

  /** A count replaces an earlier one with the same `id`, and those with the ids in `replaced`. */
  count(usage: TokenUsage, id: string | symbol = Symbol(), replaced: readonly string[] = []): void {
    for (const each of replaced) this.#counts.delete(each);
    const all = [...this.#counts.set(id, usage).values()];
    const sum = (key: keyof TokenUsage): number =>
      all.reduce((total, each) => total + each[key], 0);
    this.#host.usage({
      input_tokens: sum('input_tokens'),
      cached_input_tokens: sum('cached_input_tokens'),
      output_tokens: sum('output_tokens'),
    });
  }
}
