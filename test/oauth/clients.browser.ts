import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  Client,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { toolCaller } from '../support/mcp-client.js';
import { oauthClient, register, sendMcp } from './support/oauth-client.js';
import { openPhone } from './support/phone.js';
import { startProxiedSite } from './support/proxy.js';

type Site = Awaited<ReturnType<typeof startProxiedSite>>;

const READ = { workdir: 'app', path: 'a.txt' };
const CREATE = { workdir: 'app', path: 'b.txt', content: 'new' };

test.each([
  ['2025', {}],
  ['2026', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
] as const)(
  "the SDK's client on the %s protocol, from discovery to revocation",
  async (_, options) => {
    const site = await startProxiedSite();
    const phone = await openPhone(site);
    const saved: Record<string, never> = {};
    const keep = (name: string) => (value) => void (saved[name] = value as never);
    const redirectUrl = 'https://app.test/callback';
    const authProvider = {
      redirectUrl,
      clientMetadata: { client_name: 'SDK', redirect_uris: [redirectUrl] },
      clientInformation: () => saved.client,
      saveClientInformation: keep('client'),
      tokens: () => saved.tokens,
      saveTokens: keep('tokens'),
      codeVerifier: () => saved.verifier!,
      saveCodeVerifier: keep('verifier'),
      discoveryState: () => saved.discovery,
      saveDiscoveryState: keep('discovery'),
      redirectToAuthorization: keep('login'),
      invalidateCredentials: (name: string) => keep(name)(undefined),
    };
    const newTransport = () =>
      new StreamableHTTPClientTransport(new URL(`${site.origin}/mcp`), {
        authProvider,
        fetch: site.fetch,
      });
    const logIn = async (...grants: string[]) =>
      newTransport().finishAuth(await phone.allow(String(saved.login), ...grants));
    const client = new Client({ name: 'tests', version: '1' }, options);
    onTestFinished(() => client.close());
    const { call } = toolCaller(client);
    const listed = async () => (await client.listTools()).tools.map(({ name }) => name);

    await expect(client.connect(newTransport())).rejects.toThrow(UnauthorizedError);
    await logIn();
    await client.connect(newTransport());
    expect((await call('read_text_file', READ)).content).toBe('hello\n');
    expect(await listed()).not.toContain('create_text_file');
    expect(client.getInstructions()).toContain('their tools are not listed: write.');

    await expect(call('create_text_file', CREATE)).rejects.toThrow(UnauthorizedError);
    await phone.page.goto(String(saved.login));
    expect(await phone.page.locator('label:has(mark)').allInnerTexts()).toEqual([
      expect.stringMatching(/^Writing New/),
    ]);
    await logIn('Writing');
    await call('create_text_file', CREATE);
    expect(readFileSync(join(site.workdir, 'b.txt'), 'utf8')).toBe('new');
    expect(await listed()).toContain('create_text_file');

    const before: { access_token: string; refresh_token: string } = saved.tokens!;
    keep('tokens')({ ...before, access_token: 'expired' });
    await call('stat_file', READ);
    expect(saved.tokens).toMatchObject({ scope: 'read write' });
    expect(saved.tokens).not.toMatchObject({ refresh_token: before.refresh_token });

    const refreshed = saved.tokens;
    await site.restart();
    await call('stat_file', READ);
    expect(saved.tokens).toBe(refreshed);
    await site.server.waitForLog('tool_call', { tool: 'stat_file', client_name: 'SDK' });

    expect((await site.clients('revoke', 'SDK')).code).toBe(0);
    await expect(call('stat_file', READ)).rejects.toThrow(UnauthorizedError);
    await logIn();
    await call('stat_file', READ);
  },
);

/** As a vendor's client finds the authorization server, starting from a 401. */
async function discover(site: Site) {
  const { status, challenge } = await sendMcp(site, undefined);
  expect(status).toBe(401);
  const get = async (url: string) => JSON.parse(await (await site.fetch(url)).text());
  const resource = await get(/resource_metadata="(.+?)"/.exec(challenge)![1]!);
  expect(resource.resource).toBe(`${site.origin}/mcp`);
  const server = await get(
    `${resource.authorization_servers[0]}/.well-known/oauth-authorization-server`,
  );
  expect(server).toMatchObject({
    issuer: site.origin,
    authorization_endpoint: `${site.origin}/oauth/authorize`,
    token_endpoint: `${site.origin}/oauth/token`,
    code_challenge_methods_supported: ['S256'],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
    token_endpoint_auth_methods_supported: expect.arrayContaining(['none', 'private_key_jwt']),
  });
  return server;
}

const scopeOf = (challenge: string) => /\bscope="(.+?)"/.exec(challenge)![1];

const GRANT_TYPES = [
  'authorization_code',
  'refresh_token',
  'urn:ietf:params:oauth:grant-type:jwt-bearer',
];

const callTool = (site: Site, token: string, name: string, args: object) =>
  sendMcp(site, token, 'tools/call', { name, arguments: args });

/** Restarts, refreshes, and is revoked. */
async function liveOn(site: Site, client: ReturnType<typeof oauthClient>, tokens) {
  await site.restart();
  const { access_token, refresh_token } = await client.refresh(tokens.refresh_token);
  expect((await callTool(site, access_token, 'stat_file', READ)).result.isError).toBeFalsy();
  await site.clients('revoke', client.id);
  expect((await sendMcp(site, access_token)).status).toBe(401);
  expect((await client.refresh(refresh_token)).error).toBe('invalid_grant');
}

test("a client shaped like ChatGPT's signs its requests, and steps up from a tool's result", async () => {
  const site = await startProxiedSite();
  const phone = await openPhone(site);
  const { scopes_supported, token_endpoint } = await discover(site);
  const id = 'https://chatgpt.com/oauth/client.json';
  const redirect_uri = 'https://chatgpt.com/connector_platform_oauth_redirect';
  const jwks_uri = 'https://chatgpt.com/oauth/jwks.json';
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  site.documents.set(jwks_uri, { keys: [publicKey.export({ format: 'jwk' })] }).set(id, {
    client_id: id,
    client_name: 'ChatGPT',
    redirect_uris: [redirect_uri],
    grant_types: GRANT_TYPES,
    token_endpoint_auth_method: 'private_key_jwt',
    token_endpoint_auth_methods_supported: ['none', 'private_key_jwt'],
    token_endpoint_auth_signing_alg: 'RS256',
    jwks_uri,
  });
  function credentials() {
    const exp = Math.floor(Date.now() / 1000) + 60;
    const claims = { iss: id, sub: id, aud: token_endpoint, jti: randomUUID(), exp };
    const signed = [{ alg: 'RS256' }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    return {
      client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
      client_assertion: `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`,
    };
  }
  const client = oauthClient(site, id, { redirect_uri, credentials });
  async function logIn(scope?: string, ...grants: string[]) {
    const answer = await phone.allow(client.authorizationUrl({ scope }), ...grants);
    expect([answer.get('iss'), answer.get('state')]).toEqual([site.origin, 'kept']);
    return client.exchange(answer.get('code')!);
  }

  const { access_token } = await logIn(scopes_supported.join(' '));
  const securitySchemes = [{ type: 'oauth2', scopes: ['read'] }];
  const { tools } = (await sendMcp(site, access_token)).result;
  expect(tools[0]).toMatchObject({ securitySchemes, _meta: { securitySchemes } });
  const { result } = await callTool(site, access_token, 'create_text_file', CREATE);
  const [challenge] = result._meta['mcp/www_authenticate'];
  expect([result.isError, challenge]).toEqual([
    true,
    expect.stringMatching(/error=.*error_description=/),
  ]);

  const tokens = await logIn(scopeOf(challenge), 'Writing');
  await callTool(site, tokens.access_token, 'create_text_file', CREATE);
  expect(readFileSync(join(site.workdir, 'b.txt'), 'utf8')).toBe('new');
  await liveOn(site, client, tokens);
});

test.each(['a metadata document', 'registration'])(
  "a client shaped like claude.ai's connects by %s, and steps up from a 403",
  async (way) => {
    const site = await startProxiedSite();
    const phone = await openPhone(site);
    await discover(site);
    const redirect_uri = 'https://claude.ai/api/mcp/auth_callback';
    const metadata = {
      client_name: 'Claude',
      redirect_uris: [redirect_uri],
      grant_types: GRANT_TYPES,
    };
    const document = {
      ...metadata,
      client_id: 'https://claude.ai/oauth/mcp-oauth-client-metadata',
    };
    site.documents.set(document.client_id, { ...document, token_endpoint_auth_method: 'none' });
    const withSecret = {
      ...metadata,
      scope: 'claudeai',
      token_endpoint_auth_method: 'client_secret_post',
    };
    const { client_id, client_secret } =
      way === 'registration' ? await register(site, withSecret) : document;
    const client = oauthClient(site, client_id, {
      redirect_uri,
      credentials: () => ({ client_secret }),
    });
    const logIn = async (scope?: string, ...grants: string[]) =>
      client.exchange(
        (await phone.allow(client.authorizationUrl({ scope }), ...grants)).get('code')!,
      );

    const { access_token } = await logIn('read write offline_access');
    const { status, challenge } = await callTool(site, access_token, 'create_text_file', CREATE);
    expect(status).toBe(403);
    const tokens = await logIn(scopeOf(challenge), 'Writing');
    await callTool(site, tokens.access_token, 'create_text_file', CREATE);
    expect(readFileSync(join(site.workdir, 'b.txt'), 'utf8')).toBe('new');
    await liveOn(site, client, tokens);
  },
);

test('the consent page fits a phone, names the client, and survives a wrong password', async () => {
  const site = await startProxiedSite(['--write', '--agents', 'codex']);
  const { page, press } = await openPhone(site);
  const redirect_uri = `http://localhost:4711/${'long'.repeat(20)}`;
  const { client_id } = await register(site, {
    client_name: '<b>Claude</b>',
    redirect_uris: [redirect_uri.replace(':4711', ''), 'https://app.test/callback'],
  });
  await page.goto(oauthClient(site, client_id, { redirect_uri }).authorizationUrl());
  const text = await page.locator('main').innerText();
  for (const shown of [
    'The app calls itself\n<b>Claude</b>\n',
    'A program on this device',
    redirect_uri,
    'Any app can claim any name',
    'even without Reading or Writing',
  ]) {
    expect(text).toContain(shown);
  }
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);

  await page.goto(oauthClient(site, client_id).authorizationUrl());
  await page.getByLabel(/^Agents/).check();
  await page.getByLabel('Your ServerFS password').fill('not the password');
  await page.keyboard.press('Enter');
  expect(await page.getByRole('alert').innerText()).toBe('That password is wrong.');
  const boxes = await page.getByRole('checkbox').all();
  expect(await Promise.all(boxes.map((box) => box.isChecked()))).toEqual([true, false, true]);
  expect((await press('Deny')).get('error')).toBe('access_denied');
});
