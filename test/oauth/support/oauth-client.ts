import { createHash, randomBytes } from 'node:crypto';
import { createBrowser, type Fetch } from './http.js';

export const PASSWORD = 'correct horse battery';
export const REDIRECT = 'https://app.test/callback';

export interface Server {
  readonly fetch: Fetch;
  readonly origin: string;
}

type Fields = Record<string, string | undefined>;

const defined = (fields: Fields) =>
  new URLSearchParams(
    Object.entries(fields).filter((field) => field[1] !== undefined) as [string, string][],
  );

/** The status and the fields of a JSON reply. */
const read = async (response: Response) => ({
  status: response.status,
  ...JSON.parse((await response.text()) || '{}'),
});

export const register = ({ fetch, origin }: Server, metadata: object = {}) =>
  fetch(`${origin}/oauth/register`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      client_name: 'Test app',
      redirect_uris: [REDIRECT],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
      ...metadata,
    }),
  }).then(read);

export const allowing = (scopes: string[], password = PASSWORD): [string, string][] => [
  ['decision', 'allow'],
  ['password', password],
  ...scopes.map((scope): [string, string] => ['scope', scope]),
];

/** An OAuth client whose every field a test can change. `credentials` go with each token request. */
export function oauthClient(
  { fetch, origin }: Server,
  client_id: string,
  { redirect_uri = REDIRECT, credentials = (): Fields => ({}) } = {},
) {
  const code_verifier = randomBytes(32).toString('base64url');
  const resource = `${origin}/mcp`;
  const post = (path: string, fields: Fields) =>
    fetch(`${origin}/oauth/${path}`, {
      method: 'POST',
      body: defined({ client_id, ...credentials(), ...fields }),
    }).then(read);

  const authorizationUrl = (changes: Fields = {}) =>
    `${origin}/oauth/authorize?${defined({
      client_id,
      redirect_uri,
      resource,
      response_type: 'code',
      state: 'kept',
      code_challenge: createHash('sha256').update(code_verifier).digest('base64url'),
      code_challenge_method: 'S256',
      ...changes,
    }).toString()}`;

  async function ask(changes?: Fields) {
    const browser = createBrowser(fetch, origin);
    return { browser, page: await browser.visit(authorizationUrl(changes)) };
  }

  async function getCode(scopes = ['read'], changes?: Fields) {
    const { browser, page } = await ask(changes);
    const answer = await browser.submit(page.url, allowing(scopes));
    const code = answer.leftFor?.searchParams.get('code');
    if (!code) throw new Error(`No code: ${answer.leftFor?.href ?? page.text + answer.text}`);
    return code;
  }

  const exchange = (code: string, changes?: Fields) =>
    post('token', {
      grant_type: 'authorization_code',
      code,
      code_verifier,
      redirect_uri,
      resource,
      ...changes,
    });

  return {
    id: client_id,
    authorizationUrl,
    ask,
    getCode,
    exchange,
    logIn: async (scopes?: string[], changes?: Fields) => exchange(await getCode(scopes, changes)),
    refresh: (refresh_token: string, changes?: Fields) =>
      post('token', { grant_type: 'refresh_token', refresh_token, ...changes }),
    revoke: (token: string) => post('revoke', { token }),
  };
}

export const registeredClient = async (server: Server, metadata?: object) =>
  oauthClient(server, (await register(server, metadata)).client_id);

/** One MCP request with `token`. The reply may be JSON or one event. */
export async function sendMcp(
  { fetch, origin }: Server,
  token: string | undefined,
  method = 'tools/list',
  params: object = {},
) {
  const response = await fetch(`${origin}/mcp`, {
    method: 'POST',
    headers: {
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      ...(token && { authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
  });
  const [json] = /\{.*\}/.exec(await response.text())!;
  const challenge = response.headers.get('www-authenticate');
  return { status: response.status, challenge, ...JSON.parse(json) };
}
