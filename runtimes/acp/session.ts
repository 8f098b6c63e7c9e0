import { z } from 'zod';
import { closedError, providerError } from '../provider.js';
import type { Session, SessionHost } from '../runtime.js';
import type { Connection, Listener } from './connection.js';
import { assertFinished, refusalError, unfinishedError } from './failures.js';
import { announcedNotice, announcedReply } from './notices.js';
import { openSession } from './open-session.js';
import { type Denial, Permissions } from './permissions.js';
import { fillForm } from './questions.js';
import { Reporter } from './reporter.js';
import type { AcpTask } from './session-handle.js';

const turnEnd = z.looseObject({ stopReason: z.string() });

/** Agents run a prompt that begins with `/` as a command of their own, such as `/allow-all`. */
const FIRST_LINE = 'Task:\n';

/** One task on an agent process of its own. */
export class AcpSession implements Session {
  readonly result: Promise<string>;

  readonly #connection: Connection;
  readonly #host: SessionHost;
  readonly #reporter: Reporter;
  readonly #permissions: Permissions;
  #runningTurn: { readonly sessionId: string; readonly ended: Promise<unknown> } | undefined;
  /** Why the model's last reply ended, if the agent tells that apart from why its turn did. */
  #lastReplyEnd = 'end_turn';
  #isClosed = false;

  constructor(connection: Connection, task: AcpTask, host: SessionHost) {
    this.#connection = connection;
    this.#host = host;
    this.#reporter = new Reporter(connection.agent, task, host);
    this.#permissions = new Permissions(connection.agent, host, task.profile);
    this.result = this.#run(task).finally(() => this.#reporter.transcript.endMessage());
  }

  async steer(): Promise<void> {
    throw providerError(this.#connection.agent.provider, 'it takes no message during a task.');
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#reporter.transcript.endMessage();
    if (this.#runningTurn) {
      const { sessionId, ended } = this.#runningTurn;
      await Promise.allSettled([this.#connection.cancel(sessionId), ended]);
    }
    await this.#connection.close();
  }

  async #run(task: AcpTask): Promise<string> {
    const handle = await openSession(this.#connection, task);
    const sessionId = handle.id;
    this.#connection.listener = this.#listen(sessionId);
    this.#host.started({ sessionId: JSON.stringify(handle) });

    let answer = await this.#prompt(sessionId, task.prompt);
    // Most agents end their turn at a denial, and the protocol has no place for the user's reason.
    for (;;) {
      const denials = this.#permissions.takeDenials();
      const isOpen = denials.some(({ reason }) => reason || answer === undefined);
      if (!isOpen) break;
      answer = await this.#prompt(sessionId, describeDenials(denials));
    }
    if (answer !== undefined) return answer;
    // This is also how an agent ends when its model's reply was empty or blocked.
    throw unfinishedError(
      this.#connection.agent.provider,
      'it ended its turn without an answer, so it may not have finished.',
    );
  }

  async #prompt(sessionId: string, text: string): Promise<string | undefined> {
    const { provider } = this.#connection.agent;
    const { transcript } = this.#reporter;
    if (this.#isClosed) throw closedError(provider);

    const prompt = [{ type: 'text', text: FIRST_LINE + text.toWellFormed() }];
    const ended = this.#connection.request('session/prompt', { sessionId, prompt }, turnEnd);
    this.#runningTurn = { sessionId, ended };
    const reply = await ended.finally(() => {
      this.#runningTurn = undefined;
    });

    this.#reporter.turnEnded(reply);
    // When an agent's launcher is killed, its child may still end the turn on its way out.
    if (reply.stopReason === 'cancelled' && !this.#isClosed) await this.#connection.assertStaysUp();
    if (transcript.failure) throw refusalError(provider, transcript.failure);
    assertFinished(provider, reply.stopReason);
    assertFinished(provider, this.#lastReplyEnd);
    return transcript.endTurn();
  }

  #listen(sessionId: string): Listener {
    const { transcript, toolCalls } = this.#reporter;
    return {
      updated: (notification) => {
        this.#host.heartbeat();
        if (notification.sessionId === sessionId) this.#reporter.updated(notification.update);
      },
      announced: (event) => {
        this.#lastReplyEnd = announcedReply.safeParse(event).data ?? this.#lastReplyEnd;
        const notice = announcedNotice.safeParse(event).data;
        if (notice) transcript.announced(notice);
      },
      askedPermission: async ({ toolCall, options }, withdrawn) => {
        transcript.calledTool();
        return this.#permissions.decide(await toolCalls.asked(toolCall), options, withdrawn);
      },
      askedForm: (request, withdrawn) =>
        fillForm(request, (questions) => this.#host.ask(questions, withdrawn)),
    };
  }
}

const describeDenials = (denials: readonly Denial[]): string =>
  [
    ...denials.map(
      ({ subject, reason }) =>
        `The user did not approve this: ${subject}${reason ? `\nThe user's reason: ${reason}` : ''}`,
    ),
    'Go on with the task without it. If you cannot, say what is left to do.',
  ].join('\n\n');
