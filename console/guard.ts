import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Reply } from './reply.js';
import { refusal } from './reply.js';

/**
 * Why a request may not be served. The token is the first part of every path: a cookie would also
 * go to every other server on loopback, whatever its port.
 */
export function refusalOf(
  { method, headers, url = '' }: IncomingMessage,
  token: string,
): Reply | undefined {
  // Any port will do, since an SSH tunnel may end on another.
  if (!/^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i.test(headers.host ?? '')) {
    return refusal(421, 'The console answers only to 127.0.0.1 and localhost.');
  }
  if (!isToken(url.split('/')[1] ?? '', token)) {
    return refusal(
      403,
      'Open the address that `serverfs console` printed. It is new at each start.',
    );
  }
  return method === 'GET' ? undefined : refusal(405, 'The console only reads.');
}

function isToken(sent: string, token: string): boolean {
  const [a, b] = [Buffer.from(sent), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}
