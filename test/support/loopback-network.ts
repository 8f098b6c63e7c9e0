import { connect } from 'node:tls';
import type { Network } from '../../ingress/network.js';

/** Passes the sidecar's address check. It is only ever a label: nothing dials it. */
export const PUBLIC_ADDRESS = '11.22.33.44';

export interface LoopbackHost {
  port: number;
  ca: string;
}

/** A network with no way out: names come from `resolve`, and every connection goes to loopback. */
export function loopbackNetwork(
  { port, ca }: LoopbackHost,
  resolve: Network['resolve'] = async () => [PUBLIC_ADDRESS],
) {
  const resolved: string[] = [];
  const dialled: string[] = [];
  const network: Network = {
    resolve(host) {
      resolved.push(host);
      return resolve(host);
    },
    connect(options) {
      dialled.push(`${options.host}:${options.port}`);
      return connect({ ...options, host: '127.0.0.1', port, ca });
    },
  };
  return { ...network, resolved, dialled };
}
