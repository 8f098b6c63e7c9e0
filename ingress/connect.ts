import { once } from 'node:events';
import { isIP } from 'node:net';
import type { TLSSocket } from 'node:tls';
import pTimeout from 'p-timeout';
import type { Network } from './network.js';
import { refusal } from './protocol.js';
import { isPublicAddress } from './public-address.js';

export interface Deadline {
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

/** Looks `host` up once and connects only to checked addresses: a second look-up could differ. */
export async function connectToPublicHost(
  network: Network,
  host: string,
  { timeoutMs, signal }: Deadline,
): Promise<TLSSocket> {
  const answers = network.resolve(host).catch(() => []);
  const addresses = await pTimeout(answers, { milliseconds: Infinity, signal });
  if (addresses.length === 0) throw refusal('FILE_INGRESS_DNS_FAILED');
  if (!addresses.every(isPublicAddress)) throw refusal('FILE_INGRESS_ADDRESS_NOT_ALLOWED');

  // Each address gets a share of the time, so one that never answers leaves time for the next.
  const share = { timeoutMs: timeoutMs / addresses.length, signal };
  for (const address of addresses) {
    signal.throwIfAborted();
    const socket = await handshake(network, address, host, share);
    if (socket) return socket;
  }
  throw refusal('FILE_INGRESS_UPSTREAM_FAILED');
}

async function handshake(
  network: Network,
  address: string,
  host: string,
  { timeoutMs, signal }: Deadline,
): Promise<TLSSocket | undefined> {
  const socket = network.connect({
    host: address,
    port: 443,
    servername: isIP(host) ? undefined : host,
    // Set explicitly, or NODE_TLS_REJECT_UNAUTHORIZED could turn it off.
    rejectUnauthorized: true,
  });
  try {
    await pTimeout(once(socket, 'secureConnect'), { milliseconds: timeoutMs, signal });
    return socket;
  } catch {
    socket.destroy();
    return undefined;
  }
}
