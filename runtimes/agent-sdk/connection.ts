import { Readable } from 'node:stream';
import { messageOf, ServerFsError } from '../../contract/errors.js';
import type { Spawn } from '../../linux/guard/guarded-process.js';
import { closedError, exitError, type Provider, providerError } from '../provider.js';
import type { Launch, SdkQuery, UserMessage } from './binding.js';
import { SdkProcess } from './sdk-process.js';

export type Open<Query> = (launch: Pick<Launch, 'prompt' | 'spawn' | 'fail'>) => Promise<Query>;

/** One query of an SDK, with the process behind it. */
export class Connection<Query extends SdkQuery = SdkQuery> {
  readonly query: Promise<Query>;

  readonly #provider: Provider;
  readonly #input = new Readable({ objectMode: true, read() {} });
  #process: SdkProcess | undefined;
  #isClosed = false;
  #failure: Error | undefined;

  constructor(provider: Provider, spawn: Spawn, cwd: string, open: Open<Query>) {
    this.#provider = provider;
    this.query = open({
      prompt: this.#input,
      spawn: ({ command, args, env }) => {
        if (this.#isClosed) throw closedError(provider);
        this.#process = new SdkProcess(spawn({ file: command, args, cwd, env }));
        return this.#process;
      },
      fail: (error) => {
        this.#failure ??= error;
        this.kill();
      },
    });
  }

  send(message: UserMessage): void {
    this.#input.push(message);
  }

  /** Hands on each message, then rejects with the reason why there are no more. */
  async read(receive: (message: unknown) => void): Promise<never> {
    try {
      for await (const message of await this.query) {
        if (this.#failure) break;
        receive(message);
      }
    } catch (error) {
      throw this.#failure ?? this.#explain(error);
    }
    if (this.#failure) throw this.#failure;
    if (this.#isClosed || !this.#process) throw closedError(this.#provider);
    throw exitError(this.#provider, await this.#process.exited);
  }

  kill(): void {
    this.#process?.kill();
  }

  /** The SDK ends the CLI's input, so that it saves its session, and signals it if it lingers. */
  async close(): Promise<void> {
    this.#isClosed = true;
    const query = await this.query.catch(() => undefined);
    this.#input.push(null);
    await query?.close();
    await this.#process?.exited;
  }

  #explain(error: unknown): ServerFsError {
    if (error instanceof ServerFsError) return error;
    if (this.#isClosed) return closedError(this.#provider);
    const exit = this.#process?.exit;
    return exit && exit.code !== 0
      ? exitError(this.#provider, exit)
      : providerError(this.#provider, messageOf(error));
  }
}
