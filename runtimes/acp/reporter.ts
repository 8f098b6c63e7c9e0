import type { SessionNotification, SessionUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { SessionHost, SessionTask } from '../runtime.js';
import { warnModelChanged } from '../warnings.js';
import type { AcpAgent } from './agent.js';
import { findOption, sessionState } from './session-state.js';
import { ToolCalls } from './tool-calls.js';
import { Transcript } from './transcript.js';
import { UsageMeter } from './usage-meter.js';

type Kind = SessionUpdate['sessionUpdate'];
type Handlers = {
  readonly [K in Kind]: (update: Extract<SessionUpdate, { sessionUpdate: K }>) => void;
};

const ignore = (): void => {};

const ofSubagent = z.object({ parentToolCallId: z.string() });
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
  /** The one model that the task must run on, if there is one. */
  readonly #model: string | undefined;
  readonly #otherModels = new Set<string>();

  /** Every kind is listed, so that one which the protocol adds is a compile error. */
  readonly #handlers: Handlers = {
    agent_message_chunk: (update) => {
      this.#usage.replied(update._meta);
      if (!ofSubagent.safeParse(update._meta).success) this.transcript.said(update);
    },
    tool_call: (update) => {
      this.transcript.calledTool();
      this.toolCalls.update(update);
    },
    tool_call_update: (update) => {
      // What was said while a tool ran may be a subagent's reply, which the answer must not begin with.
      if (this.toolCalls.update(update)) this.transcript.endMessage();
    },
    plan: ({ entries }) => {
      const steps = entries.map(({ content, status }) => ({ text: content, status }));
      this.#host.event('plan.updated', { steps });
    },
    notice: ({ severity, title, description }) => {
      const message = description ? `${title}: ${description}` : title;
      if (severity === 'info') this.#host.event('provider.notice', { message });
      else this.#host.warn('provider_notice', message);
    },
    config_option_update: (update) =>
      this.#ranOn(findOption(sessionState.parse(update), 'model')?.currentValue),
    current_mode_update: ({ currentModeId }) =>
      this.#host.event('mode.changed', { mode: currentModeId }),

    // These are only signs of life. `usage_update` measures the context, not what was spent.
    agent_thought_chunk: ignore,
    user_message_chunk: ignore,
    available_commands_update: ignore,
    session_info_update: ignore,
    usage_update: ignore,
    // An agent sends these only to a client that asks for them.
    plan_update: ignore,
    plan_removed: ignore,
    compaction_update: ignore,
    compaction_summary_chunk: ignore,
    subagent_update: ignore,
    session_message: ignore,
    session_message_chunk: ignore,
  };

  constructor(agent: AcpAgent, { model }: SessionTask, host: SessionHost) {
    this.#host = host;
    this.#model = model && agent.modelAliases?.test(model) ? undefined : model;
    this.#usage = new UsageMeter(agent.usage, host);
    this.transcript = new Transcript(host);
    this.toolCalls = new ToolCalls(agent, host);
  }

  updated({ update }: SessionNotification): void {
    (this.#handlers[update.sessionUpdate] as (update: SessionUpdate) => void)(update);
  }

  turnEnded(reply: unknown): void {
    this.#usage.turnEnded(reply);
    const used = usedModels.safeParse(reply).data?._meta.quota.model_usage ?? [];
    for (const { model } of used) this.#ranOn(model);
  }

  #ranOn(model: string | undefined): void {
    if (!this.#model || !model || model === this.#model || this.#otherModels.has(model)) return;
    this.#otherModels.add(model);
    warnModelChanged(this.#host, this.#model, model);
  }
}
