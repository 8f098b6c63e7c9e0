import { lookup } from 'node:dns/promises';
import { type ConnectionOptions, connect, type TLSSocket } from 'node:tls';

/** All of the sidecar's network access. Its callers make the checks, so a replacement skips none. */
export interface Network {
  resolve(host: string): Promise<readonly string[]>;
  connect(options: ConnectionOptions): TLSSocket;
}

export const systemNetwork: Network = {
  resolve: async (host) => (await lookup(host, { all: true })).map(({ address }) => address),
  connect: (options) => connect(options),
};
