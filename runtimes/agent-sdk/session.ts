import { randomUUID } from 'node:crypto';
import { ServerFsError } from '../../contract/errors.js';
import { assertRecent, reviewRefusedError } from '../provider.js';
import type { Session, SessionHost, SessionTask } from '../runtime.js';
import { warnMcpServerFailed, warnModelChanged } from '../warnings.js';
import type { Binding, SdkQuery, SharedOptions } from './binding.js';
import type { Connection } from './connection.js';
import { decidePermission } from './decide-permission.js';
import { failureOf } from './endings.js';
import { type Message, readMessage } from './messages.js';
import { optionsFor } from './options-for.js';
import { Reporter } from './reporter.js';
import { REVIEW_TOOLS } from './tools.js';

/** A result lists no more of the messages that it answers than this. */
const MAX_LISTED_MESSAGES = 64;

/** With no approval, a `/command` can change settings or run a shell line, and `@path` reads a file. */
const ACTS_UNASKED = /^\s*\/|(?<![A-Za-z0-9])@/;

/** One task on Claude or Qoder: a prompt, any steering, and the result that answers them all. */
export class SdkSession<Query extends SdkQuery> implements Session {
  readonly result: Promise<string>;

  readonly #binding: Binding<unknown, Query>;
  readonly #task: SessionTask;
  readonly #host: SessionHost;
  readonly #reporter: Reporter;
  readonly #connection: Connection<Query>;
  #state: 'starting' | 'running' | 'ended' = 'starting';
  #markStarted!: () => void;
  #succeed!: (answer: string) => void;
  #lastSentId = '';
  /** The task's model, then what the CLI took that to mean, then the last one to answer. */
  #model: string | undefined;

  constructor(
    binding: Binding<unknown, Query>,
    task: SessionTask,
    host: SessionHost,
    connect: (options: SharedOptions) => Connection<Query>,
  ) {
    const { provider } = binding;
    this.#binding = binding;
    this.#task = task;
    this.#model = task.model;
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
    this.result = new Promise<string>((resolve, reject) => {
      this.#succeed = resolve;
      this.#connection.read((message) => this.#receive(message)).catch(reject);
      this.#prompt().catch((error: unknown) => {
        // Any other error is a lost connection, whose cause `read` knows.
        if (error instanceof ServerFsError) reject(error);
        else this.#connection.kill();
      });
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

  async #prompt(): Promise<void> {
    const { effort, prompt } = this.#task;
    if (effort !== undefined)
      await this.#binding.confirmEffort?.(await this.#connection.query, effort);
    if (this.#state !== 'ended') this.#send(prompt);
  }

  #end(): void {
    this.#state = 'ended';
    this.#reporter.answers.flush();
  }

  #send(message: string): void {
    // Other text is left to the CLI, which adds skills and rules only to what it may interpret.
    const isVerbatim = this.#task.profile === 'review' || ACTS_UNASKED.test(message);
    const text = this.#binding.escapeMentions?.(message) ?? message;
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
    const message = readMessage(this.#binding.provider, raw);
    this.#host.heartbeat();
    if (message?.kind === 'system/init') this.#turnStarted(message);
    else if (message?.kind === 'result') this.#turnEnded(message);
    else if (message) this.#reporter.report(message);
    if (message?.kind === 'assistant' && !message.parent_tool_use_id && !message.error) {
      this.#noteModel(message.message.model);
    }
  }

  #turnStarted(init: Message<'system/init'>): void {
    try {
      this.#assertFit(init);
    } catch (error) {
      this.#connection.kill();
      throw error;
    }
    if (this.#state !== 'starting') return;
    this.#state = 'running';
    this.#host.started({ sessionId: init.session_id });
    this.#markStarted();
    this.#noteModel(init.model);
    for (const { name, status } of init.mcp_servers) {
      if (status === 'failed') warnMcpServerFailed(this.#host, name);
    }
  }

  #assertFit(init: Message<'system/init'>): void {
    const { provider, versionField } = this.#binding;
    const version = init[versionField];
    if (typeof version === 'string') assertRecent(provider, version);
    const extra = init.tools.filter((tool) => !REVIEW_TOOLS.includes(tool));
    if (this.#task.profile === 'review' && extra.length > 0) {
      throw reviewRefusedError(provider, `it kept the tools ${extra.join(', ')}.`);
    }
  }

  #noteModel(model: string | null | undefined): void {
    const earlier = this.#model;
    if (!earlier || !model) return;
    if (this.#binding.isOtherModel?.(earlier, model)) warnModelChanged(this.#host, earlier, model);
    this.#model = model;
  }

  #turnEnded(message: Message<'result'>): void {
    const { answers, causes } = this.#reporter;
    this.#reporter.countTurn(message);
    const failure = failureOf(this.#binding.provider, message, causes);
    if (failure) throw failure;
    if (message.terminal_reason === 'stop_hook_prevented') {
      const reason = causes.hookReason ?? 'it gave no reason';
      this.#host.warn('provider_warning', `A hook ended the turn after the answer: ${reason}`);
    }
    answers.turnEnded(message.result);
    if (this.#isAnotherTurnDue(message)) return;
    this.#state = 'ended';
    this.#succeed(answers.text);
  }

  /** A message that came too late to join a turn gets one of its own, with a second result. */
  #isAnotherTurnDue({ user_message_uuids: ids, queued_turn_count }: Message<'result'>): boolean {
    if (queued_turn_count) return true;
    if (!ids || ids.length >= MAX_LISTED_MESSAGES) return false;
    return !ids.includes(this.#lastSentId);
  }
}
