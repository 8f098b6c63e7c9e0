import type { Caller, OAuthServer, Scope } from '../contract/oauth.js';
import { openApprovals } from './approvals.js';
import { resourceOf, type Site } from './site.js';
import { nowInSeconds, openTokens } from './tokens.js';

export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Checks access tokens, and tells a client without the right one where to get it. */
export function createCallers(site: Site): Pick<OAuthServer, 'findCaller' | 'challenge'> {
  const tokens = openTokens(site.stateDir, 'access-token');
  const approvals = openApprovals(site.stateDir);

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
      const token = tokens.get(secret);
      if (token?.aud !== resourceOf(site) || token.exp <= nowInSeconds()) return undefined;
      const approval = approvals.get(token.grantId);
      if (!approval) return undefined;
      const scopes = approval.scopes.filter((scope) => token.scope?.split(' ').includes(scope));
      return {
        clientId: approval.clientId,
        clientName: approval.clientName,
        scopes,
        readsChallengeInResult: new URL(approval.redirectUri).hostname === 'chatgpt.com',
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
