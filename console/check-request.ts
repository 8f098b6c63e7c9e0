import type { IncomingMessage } from 'node:http';
import { isAllowedHost, matchesSecret } from '../wire/http-checks.js';
import { type Reply, refusal } from './reply.js';

/**
 * The refusal for a request that may not be served. The token is the first part of every path,
 * since a cookie would also go to every other server on loopback, whatever its port.
 */
export function checkRequest(
  { method, headers, url = '' }: IncomingMessage,
  token: string,
): Reply | undefined {
  if (!isAllowedHost(headers.host)) {
    return refusal(421, 'The console answers only to 127.0.0.1 and localhost.');
  }
  if (!matchesSecret(url.split('/')[1] ?? '', token)) {
    return refusal(
      403,
      'Open the address that `serverfs console` printed. It is new at each start.',
    );
  }
  return method === 'GET' ? undefined : refusal(405, 'The console only reads.');
}
