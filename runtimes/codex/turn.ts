import { z } from 'zod';
import type { ServerFsError } from '../../contract/errors.js';
import { Drafts } from '../drafts.js';
import { loggedOutError, providerError } from '../provider.js';
import type { SessionHost } from '../runtime.js';
import { parseMessage } from './app-server.js';
import { CODEX } from './definition.js';
import { describeItem, type FileChange, type Item, item } from './items.js';
import { threadUsage, UsageMeter } from './usage-meter.js';

const turnError = z.object({
  message: z.string(),
  additionalDetails: z.string().nullish(),
  codexErrorInfo: z.unknown().optional(),
});
type TurnError = z.infer<typeof turnError>;

const ids = z.object({ threadId: z.string(), turnId: z.string() });
const itemNotice = ids.extend({ item });
const deltaNotice = ids.extend({ delta: z.string() });
const usageNotice = ids.extend({ tokenUsage: threadUsage });
const errorNotice = ids.extend({ error: turnError, willRetry: z.boolean() });
const turnNotice = z.object({
  threadId: z.string(),
  turn: z.object({ id: z.string(), status: z.string(), error: turnError.nullish() }),
});

const unauthorized = z.union([
  z.literal('unauthorized'),
  z.object({ httpConnectionFailed: z.object({ httpStatusCode: z.literal(401) }) }),
]);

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
  readonly #usage = new UsageMeter();
  #settle!: { resolve(answer: string): void; reject(error: unknown): void };
  #lastMessage = '';
  #finalMessage: string | undefined;

  constructor(threadId: string, turnId: string, host: SessionHost) {
    this.threadId = threadId;
    this.turnId = turnId;
    this.#host = host;
    this.drafts = new Drafts(host);
    this.threads.set(threadId, turnId);
    this.answer = new Promise((resolve, reject) => {
      this.#settle = { resolve, reject };
    });
  }

  receive(method: string, params: unknown): void {
    try {
      this.#follow(method, params);
    } catch (error) {
      this.#settle.reject(error);
    }
  }

  #follow(method: string, params: unknown): void {
    switch (method) {
      case 'turn/started':
        return this.#started(parseMessage(method, turnNotice, params));
      case 'turn/completed':
        return this.#completed(parseMessage(method, turnNotice, params));
      case 'item/started':
        return ifValid(itemNotice, params, (notice) => this.#itemStarted(notice));
      case 'item/completed':
        return ifValid(itemNotice, params, (notice) => this.#itemCompleted(notice));
      case 'item/agentMessage/delta':
        return ifValid(deltaNotice, params, ({ turnId, delta }) => {
          this.drafts.streamed(turnId === this.turnId ? delta : '');
        });
      case 'thread/tokenUsage/updated':
        return ifValid(usageNotice, params, (notice) => this.#counted(notice));
      case 'error':
        return ifValid(errorNotice, params, ({ turnId, error, willRetry }) => {
          this.#report(turnId, 'provider.error', {
            message: describe(error),
            will_retry: willRetry,
          });
        });
      default:
        if (method.startsWith('item/')) this.#host.heartbeat();
    }
  }

  #started({ threadId, turn }: z.infer<typeof turnNotice>): void {
    this.threads.set(threadId, turn.id);
    this.#report(turn.id, 'turn.started', {});
  }

  #completed({ threadId, turn }: z.infer<typeof turnNotice>): void {
    this.threads.set(threadId, undefined);
    if (turn.id !== this.turnId) return;
    if (turn.status === 'completed') this.#settle.resolve(this.#finalMessage ?? this.#lastMessage);
    else this.#settle.reject(toFailure(turn.status, turn.error));
  }

  #itemStarted({ turnId, item }: z.infer<typeof itemNotice>): void {
    if (item.changes) this.pendingChanges.set(item.id, item.changes);
    this.#report(turnId, 'item.started', describeItem(item));
  }

  #itemCompleted({ turnId, item }: z.infer<typeof itemNotice>): void {
    this.pendingChanges.delete(item.id);
    if (turnId === this.turnId && item.type === 'agentMessage') this.#said(item);
    this.#report(turnId, 'item.completed', describeItem(item));
  }

  #said({ text, phase, delivery }: Item): void {
    // An aside to the user is marked as a final answer too, though the turn goes on.
    if (!text || delivery === 'async') return;
    this.#lastMessage = text;
    if (phase === 'final_answer') this.#finalMessage = text;
    this.drafts.finished(text);
  }

  #counted({ threadId, turnId, tokenUsage }: z.infer<typeof usageNotice>): void {
    const isReplay = threadId === this.threadId && turnId !== this.turnId;
    if (isReplay) this.#usage.skip(threadId, tokenUsage);
    else this.#host.usage(this.#usage.add(threadId, tokenUsage));
  }

  #report(turnId: string, type: string, payload: Record<string, unknown>): void {
    if (turnId === this.turnId) this.#host.event(type, payload);
    else this.#host.heartbeat();
  }
}

/** A progress message in an unknown shape is ignored, so that it cannot fail the task. */
function ifValid<T>(schema: z.ZodType<T>, params: unknown, handle: (notice: T) => void): void {
  const parsed = schema.safeParse(params);
  if (parsed.success) handle(parsed.data);
}

const describe = ({ message, additionalDetails }: TurnError): string =>
  additionalDetails ? `${message} (${additionalDetails})` : message;

function toFailure(status: string, error: TurnError | null | undefined): ServerFsError {
  if (!error) return providerError(CODEX, `the turn ended as ${status}.`);
  const isLoggedOut = unauthorized.safeParse(error.codexErrorInfo).success;
  return (isLoggedOut ? loggedOutError : providerError)(CODEX, describe(error));
}
