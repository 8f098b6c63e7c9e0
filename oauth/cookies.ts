import type { IncomingMessage, ServerResponse } from 'node:http';

/** A cookie that no script and no other site can use. Its value must need no escaping. */
export interface Cookie {
  readonly name: string;
  readonly path: string;
  readonly seconds: number;
}

export const readCookie = ({ headers }: IncomingMessage, { name }: Cookie): string | undefined =>
  new RegExp(`(?:^|; *)${name}=([\\w.-]{1,200})(?:;|$)`).exec(headers.cookie ?? '')?.[1];

export function setCookie(response: ServerResponse, cookie: Cookie, value: string): void {
  const rules = `Path=${cookie.path}; Max-Age=${cookie.seconds}; HttpOnly; Secure; SameSite=Lax`;
  response.appendHeader('set-cookie', `${cookie.name}=${value}; ${rules}`);
}
