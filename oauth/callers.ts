import type { Caller, OAuthServer, Scope } from '../contract/oauth.js';
import type { Site } from './site.js';
import { nowInSeconds, type Token, useToken } from './tokens.js';

export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource';

const RETRY_SECONDS = 10;

/** Checks access tokens, and tells a client without the right one where to get it. */
export function createCallers(site: Site): Pick<OAuthServer, 'findCaller' | 'challenge'> {
  const challenge = (path: string, scopes: readonly Scope[], error?: string): string =>
    [
      `Bearer resource_metadata="${site.publicUrl}${RESOURCE_METADATA_PATH}${path}"`,
      `scope="${scopes.join(' ')}"`,
      ...(error ? [error] : []),
    ].join(', ');

  return {
    challenge: (path, hasToken) =>
      challenge(path, site.scopes, hasToken ? 'error="invalid_token"' : undefined),

    findCaller(secret): Caller | undefined {
      const found = useToken(site, 'access-token', secret);
      if (!found) return undefined;
      const { token, approval } = found;
      const scopes = approval.scopes.filter((scope) => token.scope?.split(' ').includes(scope));
      return {
        clientId: approval.clientId,
        clientName: approval.clientName,
        scopes,
        readsChallengeInResult:
          new URL(approval.redirectUri).hostname === 'chatgpt.com' || wasJustRefreshed(token),
        challengeFor(scope) {
          if (!site.scopes.includes(scope)) return undefined;
          const error = `error="insufficient_scope", error_description="This needs the scope ${scope}"`;
          // A client may ask for exactly these, so the ones that it has are named too.
          return challenge('/mcp', [...scopes, scope], error);
        },
      };
    },
  };
}

/** Version 1 of the MCP SDK answers a 403 with a refresh, which adds no scope, and one more try. */
const wasJustRefreshed = ({ gty = '', iat = 0 }: Token): boolean =>
  gty.endsWith('refresh_token') && nowInSeconds() - iat < RETRY_SECONDS;
