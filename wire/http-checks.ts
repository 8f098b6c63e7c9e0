import { createHash, timingSafeEqual } from 'node:crypto';
import { localhostAllowedHostnames } from '@modelcontextprotocol/server';

/**
 * Whether a Host header names loopback, or one of `others`, which are lower case. A name without a
 * port allows any port, since an SSH tunnel may end on another. The SDK's `validateHostHeader`
 * cannot require a port, and it accepts headers such as `x@localhost`.
 */
export function isAllowedHost(header: string | undefined, others: readonly string[] = []): boolean {
  const host = header?.toLowerCase() ?? '';
  const name = host.replace(/:\d+$/, '');
  return [...localhostAllowedHostnames(), ...others].some((each) => each === host || each === name);
}

/** Compares digests, so that the time taken reveals nothing about the secret, not even its length. */
export const matchesSecret = (sent: string, secret: string): boolean =>
  timingSafeEqual(digest(sent), digest(secret));

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
