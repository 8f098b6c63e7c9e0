import { z } from 'zod';
import { parseJson } from '../../wire/json.js';
import type { SessionHost } from '../runtime.js';
import { UsageMeter } from '../usage-meter.js';
import { warnModelChanged } from '../warnings.js';
import { Answers } from './answers.js';
import type { Message } from './messages.js';
import { ToolEvents } from './tool-events.js';

/** With this exit code, a hook refuses an action on purpose, and the agent is told why. */
const HOOK_REFUSAL = 2;

const hookStop = z.object({ continue: z.literal(false), stopReason: z.string().optional() });

/** Turns the messages between a turn's start and its end into events, warnings and the answer. */
export class Reporter {
  readonly answers: Answers;
  /** For `failureOf`. */
  readonly causes: { error?: string | undefined; hookReason?: string | undefined } = {};

  readonly #host: SessionHost;
  readonly #tools: ToolEvents;
  readonly #usage: UsageMeter;
  readonly #repliesOfTurn: string[] = [];

  constructor(host: SessionHost) {
    this.#host = host;
    this.#tools = new ToolEvents(host);
    this.answers = new Answers(host);
    this.#usage = new UsageMeter(host);
  }

  report(message: Exclude<Message, Message<'result' | 'system/init'>>): void {
    const host = this.#host;
    switch (message.kind) {
      case 'assistant':
        return this.#replied(message);
      case 'user':
        return this.#wasTold(message);
      case 'stream_event':
        if (message.event.delta.stop_reason === 'max_tokens') this.answers.cutOff();
        return this.answers.streamed(message.event.delta.text ?? '');
      case 'system/api_retry': {
        const status = message.error_status ? `HTTP ${message.error_status}` : 'no connection';
        const text = `The request to the model failed (${status}, ${message.error}).`;
        return host.event('provider.error', { message: text, will_retry: true });
      }
      case 'system/hook_response':
        return this.#hookEnded(message);
      case 'system/informational':
        if (['notice', 'warning'].includes(message.level)) {
          return host.warn('provider_warning', message.content);
        }
        return host.event('provider.notice', { message: message.content });
      case 'system/model_refusal_fallback':
        return warnModelChanged(host, message.original_model, message.fallback_model);
      case 'system/model_refusal_no_fallback':
        return host.warn('provider_warning', message.content);
      case 'system/permission_denied': {
        const text = `The agent's own settings refused its call of ${message.tool_name}: ${message.message}`;
        return host.warn('tool_refused', text);
      }
      case 'system/session_writes_lost': {
        const text = `The agent could not save its session (${message.error_code}), so a continuation may not remember this task. Free some disk space.`;
        return host.warn('session_not_saved', text);
      }
      default:
        return message satisfies never;
    }
  }

  /** A reply's token counts are those at its first token. The result has the turn's final counts. */
  countTurn({ usage }: Message<'result'>): void {
    if (usage?.output_tokens) this.#usage.count(usage, undefined, this.#repliesOfTurn.splice(0));
  }

  #replied(reply: Message<'assistant'>): void {
    this.causes.error = reply.error ?? undefined;
    if (reply.error) return;
    const isOwn = !reply.parent_tool_use_id;
    if (isOwn) this.causes.hookReason = undefined;
    for (const block of reply.message.content) {
      if (block?.type === 'tool_use') {
        if (isOwn) this.answers.called(block.name);
        this.#tools.called(block.name, block.id, block.input);
      } else if (block?.type === 'text' && block.text && isOwn) {
        this.answers.said(block.text);
        this.#host.event('agent.message', { text: block.text });
      }
    }
    // Each block of a reply is a message of its own, and repeats the reply's counts.
    const { id, usage } = reply.message;
    if (id && usage) this.#usage.count(usage, id);
    if (id && isOwn) this.#repliesOfTurn.push(id);
  }

  #wasTold({ message, parent_tool_use_id: isSubagent, tool_use_result }: Message<'user'>): void {
    for (const block of message.content) {
      if (block?.type === 'tool_result') this.#tools.returned(block, tool_use_result);
      else if (block?.type === 'text' && !isSubagent) this.answers.prompted();
    }
  }

  #hookEnded(hook: Message<'system/hook_response'>): void {
    const stop = parseJson(hookStop, hook.stdout);
    if (stop) {
      this.causes.hookReason = `${stop.stopReason ?? 'it gave no reason'} (${hook.hook_name})`;
      this.#host.event('provider.notice', {
        message: `A hook said to stop: ${this.causes.hookReason}`,
      });
    } else if (hook.outcome === 'error' && hook.exit_code !== HOOK_REFUSAL) {
      this.#host.warn('hook_failed', `The hook ${hook.hook_name} failed. ${hook.stderr}`.trim());
    }
  }
}
