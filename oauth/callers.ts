import type { Caller, OAuthServer, Scope } from '../contract/oauth.js';
import type { Site } from './site.js';
import { sha256 } from './store.js';
import { useToken } from './tokens.js';

export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Checks access tokens, and tells a client without the right one where to get it. */
export function createCallers(site: Site): Pick<OAuthServer, 'findCaller' | 'challenge'> {
  /** By approval, the hash of the first token that was sent a 403. */
  const challenged = new Map<string, string>();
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
        tryChallenge() {
          // ChatGPT looks for the challenge in the tool's result.
          if (new URL(approval.redirectUri).hostname === 'chatgpt.com') return false;
          if (!challenged.has(approval.id)) challenged.set(approval.id, sha256(secret));
          // Version 1 of the MCP SDK answers a 403 with a refresh, which adds no scope.
          return challenged.get(approval.id) === sha256(secret);
        },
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
