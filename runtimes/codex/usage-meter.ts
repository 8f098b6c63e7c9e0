import { z } from 'zod';
import type { TokenUsage } from '../../contract/tasks.js';

const tokens = z.object({
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
  outputTokens: z.number(),
});
type Tokens = z.infer<typeof tokens>;

export const threadUsage = z.object({ total: tokens, last: tokens });
type ThreadUsage = z.infer<typeof threadUsage>;

/** Codex counts tokens over a thread's whole life. This works out how many one task used. */
export class UsageMeter {
  readonly #seen = new Map<string, Tokens>();
  readonly #spent = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };

  /** Notes what a thread had spent before this task. */
  skip(threadId: string, { total }: ThreadUsage): void {
    this.#seen.set(threadId, total);
  }

  add(threadId: string, { total, last }: ThreadUsage): TokenUsage {
    const before = this.#seen.get(threadId);
    const growth = (key: keyof Tokens): number =>
      before ? Math.max(total[key] - before[key], 0) : last[key];
    this.#seen.set(threadId, total);
    this.#spent.input_tokens += growth('inputTokens');
    this.#spent.cached_input_tokens += growth('cachedInputTokens');
    this.#spent.output_tokens += growth('outputTokens');
    return { ...this.#spent };
  }
}
