import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { OwnerLogin } from '../contract/oauth.js';
import { addApproval, openApprovals } from './approvals.js';
import { type Cookie, readCookie, setCookie } from './cookies.js';
import type { PasswordCheck } from './password-check.js';
import type { Site } from './site.js';
import { addToken, nowInSeconds, useToken } from './tokens.js';

const LOGIN: Cookie = { name: '__Secure-console', path: '/console', seconds: 90 * 24 * 60 * 60 };

/** No OAuth client has this id: a registered client's is random, and any other's is an address. */
const CONSOLE = { clientId: 'console', clientName: 'Console', scopes: [] };

/** A login is an approval with one token of its own kind, so it is listed and revoked as any other. */
export function createOwnerLogin(site: Site, checkPassword: PasswordCheck): OwnerLogin {
  const find = (request: IncomingMessage): string | undefined =>
    useToken(site, 'console-token', readCookie(request, LOGIN) ?? '')?.approval.id;

  return {
    async logIn(request, response, password) {
      const problem = await checkPassword(request, response, password);
      if (problem) return problem;
      const grantId = addApproval(site, { ...CONSOLE, redirectUri: site.publicUrl + LOGIN.path });
      const secret = randomBytes(32).toString('base64url');
      const exp = nowInSeconds() + LOGIN.seconds;
      addToken(site.stateDir, 'console-token', secret, { grantId, exp });
      setCookie(response, LOGIN, secret);
      return undefined;
    },
    isLoggedIn: (request) => find(request) !== undefined,
    logOut(request, response) {
      const approvalId = find(request);
      if (approvalId) openApprovals(site.stateDir).remove(approvalId);
      setCookie(response, { ...LOGIN, seconds: 0 }, '');
    },
  };
}
