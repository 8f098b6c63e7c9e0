import { Drafts } from '../drafts.js';
import { providerError } from '../provider.js';
import type { SessionHost } from '../runtime.js';
import { UsageMeter } from '../usage-meter.js';
import { warnMcpServerFailed, warnModelChanged } from '../warnings.js';
import { CODEX } from './about.js';
import { describeItem, type FileChange, type Item } from './items.js';
import { type HookRun, type Notification, readNotification, type Tokens } from './notifications.js';
import { describeError, failureOf } from './turn-ending.js';

/** Items that give the model new input, where others are its own doing. */
const INPUTS = ['userMessage', 'hookPrompt'];

/** Follows a task's turn. Subagents have threads of their own, which give no events and no answer. */
export class Turn {
  readonly threadId: string;
  readonly turnId: string;
  readonly answer: Promise<string>;
  readonly drafts: Drafts;
  /** The task's threads, subagents' included, each with its turn while that is running. */
  readonly threads = new Map<string, string | undefined>();
  /** By item id. The request to approve a patch does not say what is in it. */
  readonly pendingChanges = new Map<string, readonly FileChange[]>();

  readonly #host: SessionHost;
  readonly #usage: UsageMeter;
  /** By thread id. Codex counts tokens over a thread's whole life. */
  readonly #tokensSoFar = new Map<string, Tokens>();
  /** By item id. */
  readonly #runningCommands = new Map<string, string>();
  #settle!: { resolve(answer: string): void; reject(error: unknown): void };
  #lastItem: Item | undefined;
  /** What a hook said when it stopped the agent, unless the agent has spoken since. */
  #stoppedByHook: string | undefined;

  constructor(threadId: string, turnId: string, host: SessionHost) {
    this.threadId = threadId;
    this.turnId = turnId;
    this.#host = host;
    this.#usage = new UsageMeter(host);
    this.drafts = new Drafts(host);
    this.threads.set(threadId, turnId);
    this.answer = new Promise((resolve, reject) => {
      this.#settle = { resolve, reject };
    });
  }

  receive(method: string, params: unknown): void {
    try {
      const notice = readNotification(CODEX, method, params);
      if (notice) this.#follow(notice);
      else if (method.startsWith('item/')) this.#host.heartbeat();
    } catch (error) {
      this.#settle.reject(error);
    }
  }

  #follow(notice: Notification): void {
    switch (notice.kind) {
      case 'turn/started':
        this.threads.set(notice.threadId, notice.turn.id);
        return this.#report(notice.turn.id, 'turn.started', {});
      case 'turn/completed':
        return this.#completed(notice);
      case 'item/started':
        return this.#itemStarted(notice);
      case 'item/completed':
        return this.#itemCompleted(notice);
      case 'item/agentMessage/delta':
        return this.drafts.streamed(notice.turnId === this.turnId ? notice.delta : '');
      case 'thread/tokenUsage/updated':
        return this.#counted(notice);
      case 'hook/completed':
        return notice.threadId === this.threadId ? this.#hookEnded(notice.run) : undefined;
      case 'model/rerouted':
        return warnModelChanged(this.#host, notice.fromModel, notice.toModel);
      case 'mcpServer/startupStatus/updated':
        if (notice.status !== 'failed') return;
        return warnMcpServerFailed(this.#host, notice.name, notice.error ?? undefined);
      case 'error': {
        const payload = { message: describeError(notice.error), will_retry: notice.willRetry };
        return this.#report(notice.turnId, 'provider.error', payload);
      }
      case 'warning':
      case 'guardianWarning':
        return this.#host.warn('provider_warning', notice.message);
      // These are about how Codex is installed, and would be the same on every task.
      case 'configWarning':
      case 'deprecationNotice': {
        const message = [notice.summary, notice.details].filter(Boolean).join(' ');
        return this.#host.event('provider.notice', { message });
      }
      default:
        return notice satisfies never;
    }
  }

  #completed({ threadId, turn }: Notification<'turn/completed'>): void {
    this.threads.set(threadId, undefined);
    if (turn.id !== this.turnId) return;
    if (this.#stoppedByHook) throw providerError(CODEX, this.#stoppedByHook);
    const failure = failureOf(turn.status, turn.error);
    if (failure) throw failure;

    const subagents = [...this.threads.values()].filter(Boolean).map(() => 'a subagent');
    const running = [...this.#runningCommands.values(), ...subagents];
    if (running.length > 0) {
      const message = `Codex answered while this was still running, and it was stopped with the task: ${running.join('; ')}`;
      this.#host.warn('work_cut_short', message);
    }
    this.#settle.resolve(this.drafts.text);
  }

  #itemStarted({ turnId, item }: Notification<'item/started'>): void {
    if (item.changes) this.pendingChanges.set(item.id, item.changes);
    if (item.command) this.#runningCommands.set(item.id, item.command);
    this.#report(turnId, 'item.started', describeItem(item));
  }

  #itemCompleted({ turnId, item }: Notification<'item/completed'>): void {
    this.pendingChanges.delete(item.id);
    this.#runningCommands.delete(item.id);
    if (turnId === this.turnId) this.#gather(item);
    this.#report(turnId, 'item.completed', describeItem(item));
  }

  #gather(item: Item): void {
    const last = this.#lastItem;
    this.#lastItem = item;
    // Some models mark no phase. Their answer is the message after which Codex took new input.
    if (INPUTS.includes(item.type) && last?.text && !last.phase) this.drafts.keep();
    if (!item.text) return;

    this.#stoppedByHook = undefined;
    this.drafts.finished(item.text);
    // A question that Codex asks in passing is marked as a final answer too.
    if (item.phase === 'final_answer' || item.type === 'plan') this.drafts.keep();
    if (item.questions?.length) {
      const message = `Codex asked this and did not wait. Answer with send_agent_message, or in a continuation if the task has ended: ${item.text}`;
      this.#host.warn('question_asked', message);
    }
  }

  #hookEnded({ eventName, status, entries }: HookRun): void {
    const said = entries.flatMap(({ kind, text }) => (kind === 'context' ? [] : text)).join(' ');
    const describe = (what: string): string =>
      `your ${eventName} hook ${what}${said ? `: ${said}` : '.'}`;
    if (status === 'failed') this.#host.warn('hook_failed', `Codex: ${describe('failed')}`);
    // A `stop` hook runs once the agent has given its answer.
    if (eventName === 'stop' || !['blocked', 'stopped'].includes(status)) return;
    this.#stoppedByHook = describe('stopped the agent');
    this.#host.event('provider.notice', { message: this.#stoppedByHook });
  }

  #counted({ threadId, turnId, tokenUsage }: Notification<'thread/tokenUsage/updated'>): void {
    const { total, last } = tokenUsage;
    const before = this.#tokensSoFar.get(threadId);
    this.#tokensSoFar.set(threadId, total);
    const isReplay = threadId === this.threadId && turnId !== this.turnId;
    if (isReplay) return;
    const growth = (key: keyof Tokens): number =>
      before ? Math.max(total[key] - before[key], 0) : last[key];
    this.#usage.count({
      input_tokens: growth('inputTokens'),
      cached_input_tokens: growth('cachedInputTokens'),
      output_tokens: growth('outputTokens'),
    });
  }

  #report(turnId: string, type: string, payload: Record<string, unknown>): void {
    if (turnId === this.turnId) this.#host.event(type, payload);
    else this.#host.heartbeat();
  }
}
