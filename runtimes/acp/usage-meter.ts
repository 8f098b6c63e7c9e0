import { z } from 'zod';
import type { SessionHost } from '../runtime.js';
import type { AcpAgent } from './agent.js';

const count = z
  .number()
  .nullish()
  .transform((value) => value ?? 0);
const withUsage = z.object({
  usage: z.object({ inputTokens: z.number(), cachedReadTokens: count, outputTokens: z.number() }),
});

const NONE = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };

/** The protocol does not say what token counts cover, so each known agent's entry does. */
export class UsageMeter {
  readonly #covers: AcpAgent['usage'];
  readonly #host: SessionHost;
  #total = NONE;

  constructor(covers: AcpAgent['usage'], host: SessionHost) {
    this.#covers = covers;
    this.#host = host;
  }

  /** Takes the `_meta` of a piece of a message. */
  replied(meta: unknown): void {
    if (this.#covers === 'reply') this.#add(this.#total, meta);
  }

  /** Takes the reply to a prompt. */
  turnEnded(reply: unknown): void {
    if (this.#covers === 'turn') this.#add(this.#total, reply);
    if (this.#covers === 'process') this.#add(NONE, reply);
  }

  #add(before: typeof NONE, report: unknown): void {
    const usage = withUsage.safeParse(report).data?.usage;
    if (!usage) return;
    this.#total = {
      input_tokens: before.input_tokens + usage.inputTokens,
      cached_input_tokens: before.cached_input_tokens + usage.cachedReadTokens,
      output_tokens: before.output_tokens + usage.outputTokens,
    };
    this.#host.usage(this.#total);
  }
}
