import type { IncomingMessage, ServerResponse } from 'node:http';
import { ServerFsError } from '../contract/errors.js';
import type { OAuthServer } from '../contract/oauth.js';
import { createCallers, RESOURCE_METADATA_PATH } from './callers.js';
import { recordAddress } from './clients.js';
import { createConsent } from './consent.js';
import { createDocuments, MAX_DOCUMENT_BYTES } from './fetch-document.js';
import { loadLibrary } from './load-library.js';
import { createOwnerLogin } from './owner-login.js';
import { errorPage, PAGE_HEADERS } from './pages.js';
import { hasPassword } from './password.js';
import { createPasswordCheck } from './password-check.js';
import { createProvider } from './provider.js';
import { limitPerMinute } from './rate-limit.js';
import { isFetchFailure } from './refusals.js';
import { CONSENT_PATH, isOurResource, RESUME_PATH, ROUTES, resourceOf, type Site } from './site.js';
import { attempt, removeDrafts } from './store.js';

const SERVER_METADATA_PATH = '/.well-known/oauth-authorization-server';

/** The paths of the resource's metadata, each with the path of the resource that it describes. */
const RESOURCE_PATHS = new Map([
  [RESOURCE_METADATA_PATH, '/mcp'],
  [`${RESOURCE_METADATA_PATH}/mcp`, '/mcp'],
  [`${RESOURCE_METADATA_PATH}/mcp/`, '/mcp/'],
]);

const REGISTRATIONS_PER_MINUTE = 10;

/** The authorization server of one ServerFS. It shares the MCP endpoint's port. */
export async function createOAuthServer(site: Site): Promise<OAuthServer> {
  const { log, publicUrl, scopes } = site;
  removeDrafts(site.stateDir);
  attempt(() => recordAddress(site));
  if (!hasPassword(site.stateDir)) {
    log.warn('oauth_no_password', { notice: 'Nobody can log in. Run: serverfs clients password' });
  }
  const report = (error: unknown): void =>
    log.error('oauth_failed', {
      type: error instanceof Error ? error.name : typeof error,
      // Any other message could quote the request.
      reason: error instanceof ServerFsError ? error.message : undefined,
    });

  const documents = createDocuments(site);
  const provider = createProvider(await loadLibrary(log), site, documents);
  provider.on('server_error', (_, error) => report(error));
  // Koa would print a broken connection's stack trace.
  provider.silent = true;
  const countRegistration = limitPerMinute(REGISTRATIONS_PER_MINUTE);
  provider.use(async (context, next) => {
    if (context.path === ROUTES.authorization) {
      const { scope, resource } = context.query;
      context.query = {
        ...context.query,
        scope: withDefaultScopes(site, scope),
        ...(isOurResource(site, resource) && { resource: resourceOf(site) }),
      };
    }
    await next();
    if (context.path === SERVER_METADATA_PATH && context.status === 200) {
      Object.assign(context.body as object, {
        // A client asks for all that is listed, and OpenID's own scopes are of no use to it.
        scopes_supported: scopes,
        // A client registers only if this is not offered, and some sites refuse some servers.
        client_id_metadata_document_supported: !documents.hasFailedLately(),
      });
    }
    // The library says `invalid_client`, on which a client drops its tokens.
    if (context.path === ROUTES.token && isFetchFailure(context.body)) {
      context.status = 503;
      Object.assign(context.body as object, { error: 'temporarily_unavailable' });
    }
  });
  const checkPassword = createPasswordCheck(site);
  const serveConsent = createConsent(provider, site, checkPassword);
  const serveProvider = provider.callback();

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = request.url?.split('?') ?? [];
    const resourcePath = RESOURCE_PATHS.get(path);
    if (resourcePath) {
      return sendJson(response, 200, {
        resource: `${publicUrl}${resourcePath}`,
        resource_name: 'ServerFS',
        authorization_servers: [publicUrl],
        scopes_supported: scopes,
        bearer_methods_supported: ['header'],
      });
    }
    if (path.startsWith(CONSENT_PATH)) return serveConsent(request, response);
    if (path === ROUTES.registration && request.method === 'POST') {
      if (Number(request.headers['content-length']) > MAX_DOCUMENT_BYTES) {
        const error_description = `a registration may take at most ${MAX_DOCUMENT_BYTES} bytes`;
        return sendJson(response, 413, { error: 'invalid_client_metadata', error_description });
      }
      const wait = countRegistration();
      if (wait > 0) {
        response.setHeader('retry-after', wait);
        const error_description = `too many registrations: try again in ${wait} seconds`;
        return sendJson(response, 429, { error: 'too_many_requests', error_description });
      }
    }
    return serveProvider(request, response);
  }

  const { protocol, host } = new URL(publicUrl);
  return {
    ...createCallers(site),
    owner: createOwnerLogin(site, checkPassword),
    url: resourceOf(site),
    // Exact paths only: the library's router also takes other spellings, which would skip our limits.
    owns: (path) =>
      RESOURCE_PATHS.has(path) ||
      [SERVER_METADATA_PATH, ...Object.values(ROUTES)].includes(path) ||
      [CONSENT_PATH, RESUME_PATH].some((start) => path.startsWith(start)),
    async serve(request, response) {
      // The library builds its addresses from these. They come from our setting, not from the caller.
      request.headers['x-forwarded-proto'] = protocol.slice(0, -1);
      request.headers['x-forwarded-host'] = host;
      try {
        await route(request, response);
      } catch (error) {
        report(error);
        response.writeHead(500, PAGE_HEADERS).end(errorPage('The server failed. See its log.'));
      }
    },
  };
}

/** A client that names none of our scopes is taken to ask for them all. The owner still chooses. */
function withDefaultScopes({ scopes }: Site, sent: string | string[] = ''): string {
  const asked = [sent].flat().flatMap((each) => each.split(' ').filter(Boolean));
  return [...asked, ...(scopes.some((scope) => asked.includes(scope)) ? [] : scopes)].join(' ');
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
