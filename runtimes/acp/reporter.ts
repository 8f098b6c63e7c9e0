import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { SessionHost, SessionTask } from '../runtime.js';
import { UsageMeter } from '../usage-meter.js';
import { warnModelChanged } from '../warnings.js';
import type { AcpAgent } from './agent.js';
import { findOption, sessionState } from './session-state.js';
import { ToolCalls } from './tool-calls.js';
import { Transcript } from './transcript.js';

const ofSubagent = z.object({ parentToolCallId: z.string() });
const withUsage = z.object({
  usage: z.object({
    inputTokens: z.number(),
    cachedReadTokens: z.number().nullish(),
    outputTokens: z.number(),
  }),
});
/** Gemini CLI's account of the models that a turn really used. */
const usedModels = z.object({
  _meta: z.object({ quota: z.object({ model_usage: z.array(z.object({ model: z.string() })) }) }),
});

/** Turns an agent's updates into a task's events, drafts, warnings and token totals. */
export class Reporter {
  readonly transcript: Transcript;
  readonly toolCalls: ToolCalls;

  readonly #host: SessionHost;
  readonly #usage: UsageMeter;
  readonly #usageSpan: AcpAgent['usage'];
  /** The one model that the task must run on, if there is one. */
  readonly #model: string | undefined;

  constructor(agent: AcpAgent, { model }: SessionTask, host: SessionHost) {
    this.#host = host;
    this.#model = model && agent.modelAliases?.test(model) ? undefined : model;
    this.#usage = new UsageMeter(host);
    this.#usageSpan = agent.usage;
    this.transcript = new Transcript(host);
    this.toolCalls = new ToolCalls(agent, host);
  }

  /** Other kinds are only signs of life. `usage_update` measures the context, not what was spent. */
  updated(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        this.#count(update._meta, 'reply');
        if (!ofSubagent.safeParse(update._meta).success) this.transcript.said(update);
        return;
      case 'tool_call':
        this.transcript.calledTool();
        return void this.toolCalls.update(update);
      case 'tool_call_update':
        // What was said while a tool ran may be a subagent's reply, which the answer must not begin with.
        if (this.toolCalls.update(update)) this.transcript.endMessage();
        return;
      case 'plan': {
        const steps = update.entries.map(({ content, status }) => ({ text: content, status }));
        return this.#host.event('plan.updated', { steps });
      }
      case 'notice': {
        const message = [update.title, update.description].filter(Boolean).join(': ');
        if (update.severity === 'info') return this.#host.event('provider.notice', { message });
        return this.#host.warn('provider_notice', message);
      }
      case 'config_option_update':
        return this.#ranOn(findOption(sessionState.parse(update), 'model')?.currentValue);
      case 'current_mode_update':
        return this.#host.event('mode.changed', { mode: update.currentModeId });
      default:
    }
  }

  turnEnded(reply: unknown): void {
    this.#count(reply, 'turn', 'process');
    const used = usedModels.safeParse(reply).data?._meta.quota.model_usage ?? [];
    for (const { model } of used) this.#ranOn(model);
  }

  /** The protocol does not say what token counts cover, so each known agent's entry does. */
  #count(report: unknown, ...spans: AcpAgent['usage'][]): void {
    const usage = spans.includes(this.#usageSpan) && withUsage.safeParse(report).data?.usage;
    if (!usage) return;
    const counts = {
      input_tokens: usage.inputTokens,
      cached_input_tokens: usage.cachedReadTokens ?? 0,
      output_tokens: usage.outputTokens,
    };
    this.#usage.count(counts, this.#usageSpan === 'process' ? 'process' : undefined);
  }

  #ranOn(model: string | undefined): void {
    if (this.#model && model && model !== this.#model)
      warnModelChanged(this.#host, this.#model, model);
  }
}
