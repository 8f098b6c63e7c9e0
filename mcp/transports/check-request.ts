import type { IncomingHttpHeaders } from 'node:http';
import type { Caller } from '../../contract/oauth.js';
import { isAllowedHost, matchesSecret } from '../../wire/http-checks.js';
import { tooLarge } from '../message-limit.js';
import type { OAuthAccess } from './step-up.js';

export interface Access {
  /** Absent: no key is asked for. */
  readonly key: string | undefined;
  /** Allowed in addition to loopback. Lower case, as `name` or `name:port`. */
  readonly allowedHosts: readonly string[];
  readonly maxBytes: number;
  /** With `--public-url`. Its tokens are accepted beside the key. */
  readonly oauth?: OAuthAccess;
}

export interface Refusal {
  readonly status: number;
  readonly message: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** A request that may reach MCP. Without a `caller`, it may use every tool. */
export interface Admission {
  readonly caller: Caller | undefined;
}

export function checkHost({ host }: IncomingHttpHeaders, access: Access): Refusal | undefined {
  if (isAllowedHost(host, access.allowedHosts)) return undefined;
  return {
    status: 421,
    message: 'This Host is not allowed. Add it to SERVERFS_HTTP_ALLOWED_HOSTS.',
  };
}

/** Decides whether a request may reach MCP, before its body is read. */
export function checkRequest(
  path: string,
  headers: IncomingHttpHeaders,
  access: Access,
): Refusal | Admission {
  const wrongHost = checkHost(headers, access);
  if (wrongHost) return wrongHost;
  const host = headers.host?.toLowerCase() ?? '';
  // No page of ours calls MCP. Some local clients send our own origin all the same.
  const isForeign = headers.origin && !(isAllowedHost(host) && headers.origin === `http://${host}`);
  // At a public address, hosted clients send their own origin, and each request needs a secret.
  if (isForeign && !access.oauth) {
    return { status: 403, message: 'Requests from web pages are not allowed.' };
  }
  const bearer = bearerOf(headers);
  const hasKey = access.key === undefined || matchesSecret(bearer, access.key);
  const caller = hasKey ? undefined : access.oauth?.server.findCaller(bearer);
  if (!hasKey && !caller) {
    const challenge = access.oauth?.server.challenge(path, bearer !== '');
    return {
      status: 401,
      message: describeLogin(bearer !== '', challenge !== undefined),
      headers: { 'www-authenticate': challenge ?? 'Bearer realm="ServerFS"' },
    };
  }
  // The SDK would also hang up, and a client that is still sending would see only a broken pipe.
  if (Number(headers['content-length']) > access.maxBytes) {
    return { status: 413, message: tooLarge(access.maxBytes) };
  }
  return { caller };
}

function describeLogin(hasBearer: boolean, hasOAuth: boolean): string {
  const cause = hasOAuth ? 'This token is wrong, expired or revoked.' : 'This key is wrong.';
  const advice = `${hasOAuth ? 'Log in with OAuth, or send' : 'Send'} the API key as "Authorization: Bearer KEY".`;
  return hasBearer ? `${cause} ${advice}` : advice;
}

const bearerOf = ({ authorization = '' }: IncomingHttpHeaders): string =>
  /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';
