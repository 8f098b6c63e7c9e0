import type { IncomingHttpHeaders } from 'node:http';
import { isAllowedHost, matchesSecret } from '../../wire/http-checks.js';
import { tooLarge } from '../message-limit.js';

export interface Access {
  /** Absent: no key is asked for. */
  readonly key: string | undefined;
  /** Allowed in addition to loopback. Lower case, as `name` or `name:port`. */
  readonly allowedHosts: readonly string[];
  readonly maxBytes: number;
}

export interface Refusal {
  readonly status: number;
  readonly message: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** The refusal for a request that may not reach MCP. It is checked before its body is read. */
export function checkRequest(headers: IncomingHttpHeaders, access: Access): Refusal | undefined {
  const host = headers.host?.toLowerCase() ?? '';
  if (!isAllowedHost(host, access.allowedHosts)) {
    return {
      status: 421,
      message: 'This Host is not allowed. Add it to SERVERFS_HTTP_ALLOWED_HOSTS.',
    };
  }
  // We serve no page, so no web page has our own origin. Some local clients send it all the same.
  if (headers.origin && !(isAllowedHost(host) && headers.origin === `http://${host}`)) {
    return { status: 403, message: 'Requests from web pages are not allowed.' };
  }
  if (access.key !== undefined && !matchesSecret(bearerKeyOf(headers), access.key)) {
    return {
      status: 401,
      message: 'Send the API key as "Authorization: Bearer KEY".',
      headers: { 'www-authenticate': 'Bearer realm="ServerFS"' },
    };
  }
  // The SDK would also hang up, and a client that is still sending would see only a broken pipe.
  if (Number(headers['content-length']) > access.maxBytes) {
    return { status: 413, message: tooLarge(access.maxBytes) };
  }
  return undefined;
}

const bearerKeyOf = ({ authorization = '' }: IncomingHttpHeaders): string =>
  /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';
