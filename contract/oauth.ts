import type { IncomingMessage, ServerResponse } from 'node:http';

/** What the owner can grant to an OAuth client, each apart from the others. */
export const SCOPES = ['read', 'write', 'agents', 'commands'] as const;

export type Scope = (typeof SCOPES)[number];

/** The client behind a valid access token. A request with the bearer key, or on stdio, has none. */
export interface Caller {
  readonly clientId: string;
  readonly clientName: string;
  readonly scopes: readonly Scope[];
  /** Call it before sending an HTTP 403. False if that would not bring this client to the consent page. */
  tryChallenge(): boolean;
  /** The `WWW-Authenticate` value that asks for `scope` too. Absent if the owner cannot grant it. */
  challengeFor(scope: Scope): string | undefined;
}

/** Why a password was not accepted, in words for the person who typed it. */
export interface LoginProblem {
  readonly status: number;
  readonly message: string;
}

/** The owner's login to the console, kept in a cookie. No token opens it, and it opens no tool. */
export interface OwnerLogin {
  /** Resolves with nothing if the password is right. Call it before `response` has sent its headers. */
  logIn(
    request: IncomingMessage,
    response: ServerResponse,
    password: string,
  ): Promise<LoginProblem | undefined>;
  isLoggedIn(request: IncomingMessage): boolean;
  logOut(request: IncomingMessage, response: ServerResponse): void;
}

/** The authorization server, as the HTTP transport knows it. */
export interface OAuthServer {
  /** Whether `path` is one of its endpoints or pages. */
  owns(path: string): boolean;
  serve(request: IncomingMessage, response: ServerResponse): Promise<void>;
  readonly owner: OwnerLogin;
  findCaller(token: string): Caller | undefined;
  /** The `WWW-Authenticate` value for a request to `path` that has no valid token. */
  challenge(path: string, hasToken: boolean): string;
  /** What the `startup` log event says about it. */
  readonly url: string;
}
