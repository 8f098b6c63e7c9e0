import { lookup } from 'node:dns/promises';
import { type ConnectionOptions, connect, type TLSSocket } from 'node:tls';

/** The sidecar's only way out. Every check sits above it, so replacing it lifts none. */
export interface Network {
  resolve(host: string): Promise<readonly string[]>;
  connect(options: ConnectionOptions): TLSSocket;
}

export const systemNetwork: Network = {
  resolve: async (host) => (await lookup(host, { all: true })).map(({ address }) => address),
  connect: (options) => connect(options),
};
