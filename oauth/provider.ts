import { generateKeyPairSync, randomBytes } from 'node:crypto';
import type * as Library from 'oidc-provider';
import { matchesSecret } from '../wire/http-checks.js';
import { createAdapters } from './adapters.js';
import { tidyMetadata } from './client-metadata.js';
import { type Documents, MAX_DOCUMENT_BYTES } from './fetch-document.js';
import { PAGE_HEADERS } from './pages.js';
import { explainRefusal } from './refusals.js';
import { CONSENT_PATH, isOurResource, OWNER, ROUTES, resourceOf, type Site } from './site.js';
import { sha256 } from './store.js';

const MINUTE = 60;
const DAY = 24 * 60 * MINUTE;

const LIFETIMES = {
  // Long, because some clients never refresh. Each call checks the approval, so revoking is not delayed.
  AccessToken: 30 * DAY,
  RefreshToken: 90 * DAY,
  AuthorizationCode: 5 * MINUTE,
  Interaction: 15 * MINUTE,
  Session: MINUTE,
  IdToken: MINUTE,
};

/** oidc-provider, cut down to the code flow with PKCE, for one owner and one resource. */
export function createProvider(
  library: typeof Library,
  site: Site,
  documents: Documents,
): Library.Provider {
  // The key signs only ID tokens, which prove nothing here, so a new one at each start will do.
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const provider = new library.Provider(site.publicUrl, {
    adapter: createAdapters(site),
    routes: ROUTES,
    ttl: LIFETIMES,
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: [randomBytes(32)] },
    features: features(library, site),
    responseTypes: ['code'],
    pkce: { required: () => true },
    clientAuthMethods: ['none', 'private_key_jwt', 'client_secret_basic', 'client_secret_post'],
    // A native client may redirect to any port on loopback, as command-line clients do.
    clientDefaults: { application_type: 'native', id_token_signed_response_alg: 'ES256' },
    extraClientMetadata: {
      properties: ['grant_types'],
      validator: (_context, _key, _value, metadata) => tidyMetadata(metadata, library.Provider.ctx),
    },
    clientBasedCORS: () => false,
    fetch: documents.fetch,
    fetchResponseBodyLimits: { 'client_id metadata document': MAX_DOCUMENT_BYTES },
    findAccount({ oidc: { route, params } }) {
      // The last hook before the library compares `resource`, letter by letter, with what was granted.
      if (route === 'token' && params && isOurResource(site, params.resource)) {
        params.resource = undefined;
      }
      return { accountId: OWNER, claims: () => ({ sub: OWNER }) };
    },
    interactions: { policy: alwaysAsk(library), url: (_, { uid }) => `${CONSENT_PATH}${uid}` },
    // The defaults give a lasting connection only to a client that sends `prompt=consent`.
    issueRefreshToken: (_, client) => client.grantTypeAllowed('refresh_token'),
    expiresWithSession: () => false,
    rotateRefreshToken: true,
    renderError(context, _, cause) {
      context.set(PAGE_HEADERS);
      context.body = explainRefusal(library, cause);
    },
  });
  provider.proxy = true;
  provider.Client.prototype.compareClientSecret = function (this: Library.Client, sent: string) {
    return matchesSecret(sha256(sent), this.clientSecret ?? '');
  };
  return provider;
}

const features = ({ errors }: typeof Library, site: Site): Library.Configuration['features'] => ({
  devInteractions: { enabled: false },
  dPoP: { enabled: false },
  pushedAuthorizationRequests: { enabled: false },
  rpInitiatedLogout: { enabled: false },
  userinfo: { enabled: false },
  registration: { enabled: true, issueRegistrationAccessToken: false },
  clientIdMetadataDocument: {
    enabled: true,
    ack: 'draft-03',
    cacheDuration: { min: 60 * MINUTE, max: 60 * MINUTE },
  },
  revocation: {
    enabled: true,
    allowedPolicy: (_, client, token) => token.clientId === client.clientId,
  },
  resourceIndicators: {
    enabled: true,
    defaultResource: () => resourceOf(site),
    useGrantedResource: () => true,
    getResourceServerInfo(_, resource) {
      if (!isOurResource(site, resource)) {
        throw new errors.InvalidTarget(`the only resource here is ${resourceOf(site)}`);
      }
      const scope = site.scopes.join(' ');
      return { scope, audience: resourceOf(site), accessTokenFormat: 'opaque' };
    },
  },
});

function alwaysAsk({ interactionPolicy }: typeof Library): Library.interactionPolicy.Prompt[] {
  const { Prompt, Check } = interactionPolicy;
  const isUnanswered = new Check(
    'owner_must_approve',
    'the owner must approve each connection',
    ({ oidc }) => !oidc.result?.consent,
  );
  return [
    new Prompt({ name: 'consent', requestable: true }, isUnanswered),
    new Prompt({ name: 'login', requestable: true }),
  ];
}
