import { randomUUID } from 'node:crypto';
import { ServerFsError } from '../../contract/errors.js';
import { type Provider, reviewRefusedError } from '../provider.js';
import type { Session, SessionHost, SessionTask } from '../runtime.js';
import type { SharedOptions } from './binding.js';
import type { Connection } from './connection.js';
import { decidePermission } from './decide-permission.js';
import { failureOf, parseMessage, type ResultMessage } from './messages.js';
import { optionsFor } from './options-for.js';
import { Reporter } from './reporter.js';
import { REVIEW_TOOLS } from './tools.js';

/** A result lists no more of the messages that it answers than this. */
const MAX_LISTED_MESSAGES = 64;

/** With no approval, a `/command` can change settings or run a shell line, and `@path` reads a file. */
const ACTS_UNASKED = /^\s*\/|(?<![A-Za-z0-9])@/;

/** One task on Claude or Qoder: a prompt, any steering, and the result that answers them all. */
export class SdkSession implements Session {
  readonly result: Promise<string>;

  readonly #provider: Provider;
  readonly #task: SessionTask;
  readonly #host: SessionHost;
  readonly #reporter: Reporter;
  readonly #connection: Connection;
  #state: 'starting' | 'running' | 'ended' = 'starting';
  #markStarted!: () => void;
  #succeed!: (answer: string) => void;
  #lastSentId = '';
  #lastError: string | undefined;

  constructor(
    provider: Provider,
    task: SessionTask,
    host: SessionHost,
    connect: (options: SharedOptions) => Connection,
  ) {
    this.#provider = provider;
    this.#task = task;
    this.#host = host;
    this.#reporter = new Reporter(host);
    const started = new Promise<void>((resolve) => {
      this.#markStarted = resolve;
    });
    this.#connection = connect({
      ...optionsFor(task),
      // Requests do not travel with the messages, and may overtake the one that starts the task.
      canUseTool: (tool, input, context) =>
        started.then(() => decidePermission({ tool, input, context }, { provider, task, host })),
    });
    this.#send(task.prompt);
    this.result = new Promise<string>((resolve, reject) => {
      this.#succeed = resolve;
      this.#connection.read((message) => this.#receive(message)).catch(reject);
    }).finally(() => this.#end());
  }

  async steer(message: string): Promise<void> {
    if (this.#state === 'ended') {
      const advice = 'the agent has just finished. Submit a continuation with this message.';
      throw new ServerFsError('AGENT_TASK_NOT_ACTIVE', advice);
    }
    this.#send(message);
  }

  async close(): Promise<void> {
    const wasRunning = this.#state === 'running';
    this.#end();
    // Interrupt first: if only its input ended, the CLI would go on to finish the turn.
    if (wasRunning) await this.#connection.query.then((query) => query.interrupt()).catch(() => {});
    await this.#connection.close();
  }

  #end(): void {
    this.#state = 'ended';
    this.#reporter.drafts.flush();
  }

  #send(text: string): void {
    // Other text is left to the CLI, which adds skills and rules only to what it may interpret.
    const isVerbatim = this.#task.profile === 'review' || ACTS_UNASKED.test(text);
    const uuid = randomUUID();
    this.#lastSentId = uuid;
    this.#connection.send({
      type: 'user',
      message: { role: 'user', content: [{ type: 'text', text }] },
      parent_tool_use_id: null,
      uuid,
      ...(isVerbatim && { client_composed: true }),
    });
  }

  #receive(raw: unknown): void {
    const message = parseMessage(this.#provider, raw);
    if (!message) {
      this.#host.heartbeat();
    } else if (message.type === 'stream_event') {
      this.#reporter.drafts.streamed(message.event.delta.text);
    } else if (message.type === 'result') {
      this.#turnEnded(message);
    } else if (message.type === 'assistant') {
      this.#lastError = message.error ?? undefined;
      if (!message.error) this.#reporter.said(message);
    } else if (message.subtype === 'init') {
      this.#turnStarted(message.session_id, message.tools);
    } else {
      const status = message.error_status ? `HTTP ${message.error_status}` : 'no connection';
      const text = `The request to the model failed (${status}, ${message.error}).`;
      this.#host.event('provider.error', { message: text, will_retry: true });
    }
  }

  #turnStarted(sessionId: string, tools: readonly string[]): void {
    const extra = tools.filter((tool) => !REVIEW_TOOLS.includes(tool));
    if (this.#task.profile === 'review' && extra.length > 0) {
      this.#connection.kill();
      throw reviewRefusedError(this.#provider, `it kept the tools ${extra.join(', ')}.`);
    }
    if (this.#state !== 'starting') return;
    this.#state = 'running';
    this.#host.started({ sessionId });
    this.#markStarted();
  }

  #turnEnded(message: ResultMessage): void {
    this.#reporter.turnEnded(message);
    const failure = failureOf(this.#provider, message, this.#lastError);
    if (failure) throw failure;
    if (this.#isAnotherTurnDue(message)) return;
    this.#state = 'ended';
    this.#succeed(message.result ?? '');
  }

  /** A message that came too late to join a turn gets one of its own, with a second result. */
  #isAnotherTurnDue({ user_message_uuids: answered, queued_turn_count }: ResultMessage): boolean {
    if (queued_turn_count) return true;
    if (!answered || answered.length >= MAX_LISTED_MESSAGES) return false;
    return !answered.includes(this.#lastSentId);
  }
}
