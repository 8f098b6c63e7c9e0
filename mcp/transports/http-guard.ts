import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { tooLarge } from '../message-limit.js';

export interface Access {
  /** Absent: no key is asked for. */
  readonly key: string | undefined;
  /** Beside loopback's names. Lower case, as `name` or `name:port`. */
  readonly allowedHosts: readonly string[];
  readonly maxBytes: number;
}

export interface Refusal {
  readonly status: number;
  readonly message: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Why a request may not reach MCP, judged before its body is read. */
export function refusalOf(headers: IncomingHttpHeaders, access: Access): Refusal | undefined {
  const host = headers.host?.toLowerCase() ?? '';
  const name = host.replace(/:\d+$/, '');
  const isLoopback = LOOPBACK.includes(name);
  if (!isLoopback && !access.allowedHosts.some((allowed) => allowed === host || allowed === name)) {
    return {
      status: 421,
      message: 'This Host is not allowed. Add it to SERVERFS_HTTP_ALLOWED_HOSTS.',
    };
  }
  // We serve no page, so no web page has our own origin. Some local clients send it all the same.
  if (headers.origin && !(isLoopback && headers.origin === `http://${host}`)) {
    return { status: 403, message: 'Requests from web pages are not allowed.' };
  }
  if (access.key !== undefined && !hasKey(headers.authorization, access.key)) {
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

const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]'];

/** Digests have one length, so the time taken tells nothing about the key, not even its size. */
function hasKey(authorization: string | undefined, key: string): boolean {
  const sent = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1] ?? '';
  return timingSafeEqual(digest(sent), digest(key));
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
