import type { Log } from '../contract/log.js';
import type { Scope } from '../contract/oauth.js';
import type { Network } from '../ingress/network.js';

/** What the authorization server is told about the ServerFS that it belongs to. */
export interface Site {
  /** The origin that clients and the owner's browser use. It is the issuer too. */
  readonly publicUrl: string;
  readonly stateDir: string;
  /** Those that the owner can grant here. */
  readonly scopes: readonly Scope[];
  readonly network: Network;
  readonly log: Log;
}

export const resourceOf = ({ publicUrl }: Site): string => `${publicUrl}/mcp`;

/** A client sends the address as its user typed it, and both of these reach the endpoint. */
export const spellingsOfResource = (site: Site): string[] => [
  resourceOf(site),
  `${resourceOf(site)}/`,
];

/** A host may be typed in upper case, or with its usual port. */
export const isOurResource = (site: Site, sent: unknown): boolean =>
  spellingsOfResource(site).includes(URL.parse(String(sent))?.href ?? '');

/** The one account. */
export const OWNER = 'owner';

export const CONSENT_PATH = '/oauth/consent/';

export const ROUTES = {
  authorization: '/oauth/authorize',
  token: '/oauth/token',
  registration: '/oauth/register',
  revocation: '/oauth/revoke',
  jwks: '/oauth/keys',
};

/** Where the library turns the owner's answer into a redirect to the client. */
export const RESUME_PATH = `${ROUTES.authorization}/`;
