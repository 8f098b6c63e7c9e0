import type { CatalogSession } from '../runtime.js';
import type { Binding, SdkQuery } from './binding.js';
import type { Connection } from './connection.js';
import { failureOf } from './endings.js';
import { readMessage } from './messages.js';

/** Lists models over a connection that is never sent a message. */
export function toCatalogSession<Query extends SdkQuery>(
  connection: Connection<Query>,
  binding: Binding<unknown, Query>,
): CatalogSession {
  // To a caller the SDK only says that the transport closed. The reason is among the messages.
  let reason: Error | undefined;
  connection
    .read((raw) => {
      const message = readMessage(binding.provider, raw);
      if (message?.kind === 'result') reason = failureOf(binding.provider, message);
    })
    .catch(() => {});

  async function ask<T>(question: (query: Query) => Promise<T>): Promise<T> {
    try {
      return await question(await connection.query);
    } catch (error) {
      throw reason ?? error;
    }
  }

  return {
    async connect() {
      await ask((query) => query.initializationResult());
    },
    list: () => ask((query) => binding.listModels(query)),
    disconnect: () => connection.close(),
  };
}
