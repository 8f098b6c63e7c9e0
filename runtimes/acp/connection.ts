import { ReadableStream } from 'node:stream/web';
import { setTimeout } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { ServerFsError } from '../../contract/errors.js';
import { VERSION } from '../../contract/versions.js';
import type { GuardedProcess } from '../../linux/guard/guarded-process.js';
import { parseMessage } from '../message-table.js';
import { assertRecent, closedError, exitError, providerError } from '../provider.js';
import type { AcpAgent } from './agent.js';
import { refusalError } from './failures.js';
import { ANNOUNCED_EVENTS } from './notices.js';

/** Hears the agent during a turn. What comes before that, such as replayed history, is dropped. */
export interface Listener {
  updated(notification: acp.SessionNotification): void;
  announced(notice: unknown): void;
  askedPermission(
    request: acp.RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<acp.RequestPermissionResponse>;
  askedForm(
    request: acp.CreateElicitationRequest,
    withdrawn: AbortSignal,
  ): Promise<acp.CreateElicitationResponse>;
}

/** Longer than the guard takes to end what a killed agent has left. */
const EXIT_WAIT_MS = 5000;

const greeting = z.object({
  protocolVersion: z.number(),
  agentInfo: z.object({ version: z.string() }).nullish(),
  agentCapabilities: z
    .object({
      loadSession: z.boolean().nullish(),
      sessionCapabilities: z.object({ resume: z.object({}).nullish() }).nullish(),
    })
    .nullish(),
});

/** The protocol's SDK on one guarded process, with its failures as ServerFS errors. */
export class Connection {
  readonly agent: AcpAgent;
  listener: Listener | undefined;
  /** How the agent opens an earlier session, if it can. Known after `initialize`. */
  continuesWith: 'session/resume' | 'session/load' | undefined;

  readonly #process: GuardedProcess;
  readonly #sdk: acp.ClientConnection;

  constructor(agent: AcpAgent, process: GuardedProcess) {
    this.agent = agent;
    this.#process = process;
    // The SDK refuses every other request, such as those to read or write a file for the agent.
    const client = acp
      .client({ name: 'serverfs' })
      .onNotification('session/update', ({ params }) => this.listener?.updated(params))
      .onRequest(
        'session/request_permission',
        ({ params, signal }) =>
          this.listener?.askedPermission(params, signal) ?? { outcome: { outcome: 'cancelled' } },
      )
      .onRequest(
        'elicitation/create',
        ({ params, signal }) => this.listener?.askedForm(params, signal) ?? { action: 'decline' },
      );
    if (agent.announcedNotices) {
      client.onNotification(agent.announcedNotices.method, z.unknown(), ({ params }) =>
        this.listener?.announced(params),
      );
    }
    const { stdin, stdout } = process;
    const output = new WritableStream<Uint8Array>({
      write(bytes) {
        if (!stdin.writableEnded) stdin.write(bytes);
      },
    });
    this.#sdk = client.connect(acp.ndJsonStream(output, ReadableStream.from<Uint8Array>(stdout)));
  }

  async initialize(): Promise<void> {
    const { provider, questions, announcedNotices } = this.agent;
    const params: acp.InitializeRequest = {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: 'serverfs', version: VERSION },
      clientCapabilities: {
        session: { notices: {} },
        elicitation: questions === 'form' ? { form: {} } : undefined,
        _meta: announcedNotices && { [announcedNotices.capability]: { events: ANNOUNCED_EVENTS } },
      },
    };
    const { protocolVersion, agentInfo, agentCapabilities } = await this.request(
      'initialize',
      params,
      greeting,
    );
    if (agentInfo) assertRecent(provider, agentInfo.version);
    if (protocolVersion !== acp.PROTOCOL_VERSION) {
      throw providerError(
        provider,
        `it speaks version ${protocolVersion} of the Agent Client Protocol, and ServerFS speaks version ${acp.PROTOCOL_VERSION}.`,
      );
    }
    if (agentCapabilities?.sessionCapabilities?.resume) this.continuesWith = 'session/resume';
    else if (agentCapabilities?.loadSession) this.continuesWith = 'session/load';
  }

  async request<Result>(
    method: string,
    params: object,
    schema: z.ZodType<Result>,
  ): Promise<Result> {
    const { provider } = this.agent;
    if (this.#process.stdin.writableEnded) throw closedError(provider);
    const reply = await this.#sdk.agent.request(method, params).catch(async (error: unknown) => {
      throw await this.#explain(error);
    });
    return parseMessage(provider, method, schema, reply ?? {});
  }

  /** Asks the agent to end its turn. */
  async cancel(sessionId: string): Promise<void> {
    if (!this.#sdk.signal.aborted) await this.#sdk.agent.notify('session/cancel', { sessionId });
  }

  /** Throws if the agent's process ends within a short while. */
  async assertStaysUp(): Promise<void> {
    const waited = setTimeout(EXIT_WAIT_MS, undefined, { ref: false });
    const exit = await Promise.race([this.#process.exited, waited]);
    if (exit) throw exitError(this.agent.provider, exit);
  }

  /** An agent saves its sessions and exits at the end of its input. */
  async close(): Promise<void> {
    this.#process.stdin.end();
    await this.#process.exited;
  }

  async #explain(error: unknown): Promise<ServerFsError> {
    const { provider } = this.agent;
    if (error instanceof acp.RequestError) return refusalError(provider, error);
    if (error instanceof acp.MessageTooLargeError) {
      return providerError(
        provider,
        `one message was over ${acp.DEFAULT_MAX_MESSAGE_BYTES} bytes.`,
      );
    }
    return exitError(provider, await this.#process.exited);
  }
}
