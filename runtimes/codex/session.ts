import { z } from 'zod';
import { assertRecent, closedError } from '../provider.js';
import type { Session, SessionHost, SessionTask } from '../runtime.js';
import { warnModelChanged } from '../warnings.js';
import { CODEX } from './about.js';
import { answerRequest } from './answer-request.js';
import type { AppServer } from './app-server.js';
import { checkEffort } from './check-effort.js';
import { openReviewThread } from './open-review-thread.js';
import { openThread } from './open-thread.js';
import { Turn } from './turn.js';
import { permissionsWithoutNesting } from './without-nesting.js';

const turnStarted = z.object({ turn: z.object({ id: z.string() }) });
const anything = z.unknown();

const ignore = (): undefined => undefined;

/** One turn of one thread, on an app server of its own. */
export class CodexSession implements Session {
  readonly result: Promise<string>;

  readonly #server: AppServer;
  readonly #turn: Promise<Turn>;
  #isPrompted = false;
  #isClosed = false;

  constructor(server: AppServer, task: SessionTask, host: SessionHost) {
    this.#server = server;
    this.#turn = this.#startTurn(task, host);
    this.result = this.#turn.then((turn) =>
      Promise.race([turn.answer, server.lost]).finally(() => turn.drafts.flush()),
    );
    // Codex may speak of the turn before it has told us the turn's id, so messages wait for that.
    server.listener = {
      notified: (method, params) => {
        this.#turn.then((turn) => turn.receive(method, params), ignore).catch(ignore);
      },
      asked: async (method, params, withdrawn) => {
        const turn = await this.#turn;
        const steer = (message: string): Promise<void> => this.steer(message);
        return answerRequest(method, params, { task, host, turn, withdrawn, steer });
      },
    };
  }

  async steer(message: string): Promise<void> {
    const { threadId, turnId } = await this.#turn;
    const params = { threadId, expectedTurnId: turnId, input: asInput(message) };
    await this.#server.request('turn/steer', params, anything);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const turn = this.#isPrompted ? await this.#turn.catch(ignore) : undefined;
    if (turn) await this.#stop(turn);
    await this.#server.close();
  }

  async #startTurn(task: SessionTask, host: SessionHost): Promise<Turn> {
    const server = this.#server;
    await server.initialize();
    assertRecent(CODEX, server.version);
    const open = task.profile === 'review' ? openReviewThread : openThread;
    const opened = await open(server, task);
    const { thread, model } = opened;
    const threadId = thread.id;
    const { effort } = task;
    if (effort !== undefined) await checkEffort(server, host, { effort, model });
    if (this.#isClosed) throw closedError(CODEX);

    this.#isPrompted = true;
    const params = {
      threadId,
      input: asInput(task.prompt),
      effort,
      ...permissionsWithoutNesting(task, opened),
    };
    const { turn } = await server.request('turn/start', params, turnStarted);
    host.started({ sessionId: threadId });
    if (task.model !== undefined && model !== task.model) warnModelChanged(host, task.model, model);
    return new Turn(threadId, turn.id, host);
  }

  /** Commands outlive both an interrupt and their turn, so they are ended by a request of their own. */
  async #stop(turn: Turn): Promise<void> {
    turn.drafts.flush();
    const ask = (method: string, params: object): Promise<unknown> =>
      this.#server.request(method, params, anything).catch(ignore);
    await Promise.all(
      [...turn.threads].map(async ([threadId, turnId]) => {
        if (turnId) await ask('turn/interrupt', { threadId, turnId });
        await ask('thread/backgroundTerminals/clean', { threadId });
      }),
    );
  }
}

const asInput = (text: string): object[] => [{ type: 'text', text }];
