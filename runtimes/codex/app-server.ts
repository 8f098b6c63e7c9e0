import pTimeout from 'p-timeout';
import { z } from 'zod';
import { messageOf, ServerFsError } from '../../contract/errors.js';
import { VERSION } from '../../contract/versions.js';
import type { GuardedProcess } from '../../linux/guard/guarded-process.js';
import { parseJson } from '../../wire/json.js';
import { LineSplitter } from '../../wire/lines.js';
import { parseMessage } from '../message-table.js';
import { closedError, exitError, providerError } from '../provider.js';
import { CODEX, type CodexSettings } from './about.js';

export interface Listener {
  notified(method: string, params: unknown): void;
  /** Resolves with the reply. A rejection is sent as a refusal. */
  asked(method: string, params: unknown, withdrawn: AbortSignal): Promise<object>;
}

const requestId = z.union([z.string(), z.number()]);
type RequestId = z.infer<typeof requestId>;

const envelope = z.object({
  id: requestId.optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});
type Envelope = z.infer<typeof envelope>;

const resolved = z.object({ requestId });
const greeting = z.object({ userAgent: z.string() });

const CLIENT = { name: 'serverfs-agent-bridge', version: VERSION };
const REFUSED = -32_000;

/**
 * JSON-RPC with one `codex app-server`, one message to a line. Codex leaves out the `jsonrpc`
 * member and withdraws requests in its own way, so a JSON-RPC library would need as much code
 * around it as it would replace.
 */
export class AppServer {
  /** Rejects, with the reason, once nothing more can arrive. */
  readonly lost: Promise<never>;
  /** Known after `initialize`. */
  version = '';
  listener: Listener | undefined;

  readonly #process: GuardedProcess;
  readonly #timeoutMs: number;
  readonly #sentRequests = new Map<RequestId, (reply: Envelope) => void>();
  readonly #receivedRequests = new Map<RequestId, AbortController>();
  #lastId = 0;

  constructor(
    process: GuardedProcess,
    limits: Pick<CodexSettings, 'requestTimeoutMs' | 'maxMessageBytes'>,
  ) {
    this.#process = process;
    this.#timeoutMs = limits.requestTimeoutMs;
    this.lost = this.#read(limits.maxMessageBytes);
    this.lost.catch(() => this.#withdrawAll());
  }

  async initialize(): Promise<void> {
    const params = { clientInfo: CLIENT, capabilities: { experimentalApi: true } };
    const { userAgent } = await this.request('initialize', params, greeting);
    this.version = /\/(\S+)/.exec(userAgent)?.[1] ?? '';
    this.#send({ method: 'initialized' });
  }

  async request<Result>(
    method: string,
    params: object,
    schema: z.ZodType<Result>,
  ): Promise<Result> {
    if (this.#process.stdin.writableEnded) throw closedError(CODEX);
    const id = ++this.#lastId;
    const replied = new Promise<Envelope>((resolve) => this.#sentRequests.set(id, resolve));
    this.#send({ id, method, params });
    const reply = await pTimeout(Promise.race([replied, this.lost]), {
      milliseconds: this.#timeoutMs,
      message: false,
    });
    this.#sentRequests.delete(id);

    if (!reply) {
      throw new ServerFsError(
        'AGENT_PROVIDER_DISCONNECTED',
        `Codex did not answer ${method} in ${this.#timeoutMs / 1000} s. On a slow machine, raise SERVERFS_CODEX_REQUEST_TIMEOUT_SECONDS.`,
      );
    }
    if (reply.error) throw providerError(CODEX, reply.error.message);
    return parseMessage(CODEX, method, schema, reply.result);
  }

  /** Codex saves its threads and exits at the end of its input. */
  async close(): Promise<void> {
    this.#withdrawAll();
    this.#process.stdin.end();
    await this.#process.exited;
  }

  async #read(maxBytes: number): Promise<never> {
    const { stdout, exited } = this.#process;
    // The limit is on the message, without its newline.
    const splitter = new LineSplitter(maxBytes + 1);
    await new Promise((resolve, reject) => {
      const onData = (chunk: Buffer): void => {
        for (const { kind, bytes } of splitter.split(chunk)) {
          if (kind === 'whole') {
            this.#receive(String(bytes));
            continue;
          }
          // Further output is discarded, so that Codex never blocks on a full pipe.
          stdout.off('data', onData).resume();
          const detail = `one message was over ${maxBytes} bytes. Raise codex.max_message_bytes.`;
          return reject(providerError(CODEX, detail));
        }
      };
      stdout.on('data', onData).once('end', resolve);
    });
    this.#receive(String(splitter.flush()));
    throw exitError(CODEX, await exited);
  }

  #receive(line: string): void {
    const message = parseJson(envelope, line) ?? {};
    const { id, method, params } = message;
    if (method === undefined) {
      if (id !== undefined) this.#sentRequests.get(id)?.(message);
    } else if (id !== undefined) {
      void this.#answer(id, method, params);
    } else if (method === 'serverRequest/resolved') {
      const notice = resolved.safeParse(params).data;
      if (notice) this.#receivedRequests.get(notice.requestId)?.abort();
    } else {
      this.listener?.notified(method, params);
    }
  }

  async #answer(id: RequestId, method: string, params: unknown): Promise<void> {
    const withdrawal = new AbortController();
    this.#receivedRequests.set(id, withdrawal);
    let reply: object;
    try {
      if (!this.listener) throw new Error(`ServerFS does not answer ${method}.`);
      reply = { result: await this.listener.asked(method, params, withdrawal.signal) };
    } catch (error) {
      reply = { error: { code: REFUSED, message: messageOf(error) } };
    }
    this.#receivedRequests.delete(id);
    if (!withdrawal.signal.aborted) this.#send({ id, ...reply });
  }

  #withdrawAll(): void {
    for (const withdrawal of this.#receivedRequests.values()) withdrawal.abort();
  }

  #send(message: object): void {
    const { stdin } = this.#process;
    if (!stdin.writableEnded) stdin.write(`${JSON.stringify(message, wellFormed)}\n`);
  }
}

/** Codex drops a whole line, in silence, if it holds half of a surrogate pair. */
const wellFormed = (_key: string, value: unknown): unknown =>
  typeof value === 'string' ? value.toWellFormed() : value;
