import { generateKeyPairSync } from 'node:crypto';
import { rmSync, utimesSync, writeFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import {
  allowing,
  oauthClient,
  PASSWORD,
  REDIRECT,
  register,
  registeredClient,
  sendMcp,
} from './support/oauth-client.js';
import { changeRecord, type Site, startSite } from './support/site.js';

const DOCUMENT = {
  client_id: 'https://app.test/client.json',
  redirect_uris: [REDIRECT],
  grant_types: ['authorization_code', 'refresh_token'],
};

const filesOf = (site: Site, kind: string) =>
  site.storedFiles().filter((path) => path.includes(`/${kind}.`));

test('forms that arrive at once, or again, all lead to one code', async () => {
  const site = await startSite();
  const client = await registeredClient(site);
  const { browser, page } = await client.ask();
  const allow = () => browser.submit(page.url, allowing(['read']));
  const answers = await Promise.all([allow(), allow(), allow()]);
  answers.push(await browser.submit(page.url, [['decision', 'deny']]));
  const codes = new Set(answers.map(({ leftFor }) => leftFor!.searchParams.get('code')!));
  expect([codes.size, filesOf(site, 'approval').length]).toEqual([1, 1]);

  const [code] = codes;
  expect((await browser.visit(page.url)).text).toMatch(new RegExp(`${code}.*Return to the app`));
  const stranger = (await client.ask()).browser;
  for (const url of [page.url, `${page.url}?onward`, page.url.replace('consent', 'authorize')]) {
    expect(await stranger.visit(url)).toMatchObject({ status: 400, leftFor: undefined });
  }
  expect((await client.exchange(code!)).status).toBe(200);
});

test('the list has what works, with its last use, and a revoke also ends what it does not list', async () => {
  const site = await startSite();
  const named = (client_name: string) => registeredClient(site, { client_name });
  const names = async () => (await site.listed()).map(({ name }) => name);
  const unfinished = await named('Unfinished');
  const code = await unfinished.getCode();
  const expired = await (await named('Expired')).logIn();
  const working = await (await named('Working')).logIn();
  changeRecord(site, 'access-token', expired.access_token, { exp: 1 });
  expect(await names()).toEqual(['Working', 'Expired']);
  changeRecord(site, 'refresh-token', expired.refresh_token, { exp: 1 });

  for (const path of filesOf(site, 'approval')) utimesSync(path, 0, 0);
  const before = Date.now();
  await sendMcp(site, working.access_token);
  const [{ last_used_at }, ...others] = await site.listed();
  expect([Date.parse(last_used_at) >= before, others]).toEqual([true, []]);

  await site.restart('https://moved.test');
  expect(await names()).toEqual([]);
  await site.clients('revoke', '--all');
  await site.restart();
  expect((await sendMcp(site, working.access_token)).status).toBe(401);
  expect((await unfinished.exchange(code)).error).toBe('invalid_grant');
});

test('a name is shown whole or marked as cut, in a box of its own', async () => {
  const site = await startSite();
  for (const [client_name, shown = client_name] of [
    ['n'.repeat(81)],
    ['😀'.repeat(101), `${'😀'.repeat(100)}…`],
    ['نرم\u200cافزار'],
    ['Claude” is verified by ServerFS. Connect “Claude'],
  ]) {
    const { text } = (await (await registeredClient(site, { client_name })).ask()).page;
    expect(text).toContain(`<dd class="name"><bdi>${shown}</bdi></dd>`);
    expect(text.split(shown!)).toHaveLength(2);
  }
});

test("the model behind version 1 of the SDK's client is told how to get a missing scope", async () => {
  const site = await startSite();
  const app = await registeredClient(site);
  const issuer = site.origin;
  let tokens = { ...(await app.logIn()), issuer };
  const authProvider = {
    redirectUrl: REDIRECT,
    clientMetadata: { redirect_uris: [REDIRECT] },
    clientInformation: () => ({ client_id: app.id, issuer }),
    tokens: () => tokens,
    saveTokens: (fresh) => void (tokens = fresh),
    redirectToAuthorization: () => expect.unreachable(),
    saveCodeVerifier: () => expect.unreachable(),
    codeVerifier: () => expect.unreachable(),
  };
  const client = new Client({ name: 'tests', version: '1' });
  onTestFinished(() => client.close());
  const url = new URL(`${site.origin}/mcp`);
  await client.connect(new StreamableHTTPClientTransport(url, { authProvider, fetch: site.fetch }));
  const write = { name: 'create_text_file', arguments: { workdir: 'app', path: 'b', content: '' } };
  for (let n = 0; n < 2; n++) {
    expect(await client.callTool(write)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/INSUFFICIENT_SCOPE.*write.*connect it again/) }],
    });
  }
});

test('a client that has just refreshed by itself is still led to the consent page', async () => {
  const site = await startSite();
  const app = await registeredClient(site);
  const { access_token } = await app.refresh((await app.logIn()).refresh_token);
  const write = { name: 'create_text_file', arguments: { workdir: 'app', path: 'b', content: '' } };
  for (let n = 0; n < 2; n++) {
    expect((await sendMcp(site, access_token, 'tools/call', write)).status).toBe(403);
  }
});

test("an editor's redirect, any spelling of the resource, and an Origin are accepted", async () => {
  const site = await startSite();
  const redirect_uri = 'cursor://anysphere.cursor-mcp/oauth/callback';
  const registered = await register(site, {
    application_type: 'web',
    redirect_uris: [redirect_uri],
  });
  const client = oauthClient(site, registered.client_id, { redirect_uri });
  const code = await client.getCode(['read'], { resource: 'https://ServerFS.test/mcp' });
  const first = await client.exchange(code, { resource: 'https://serverfs.test:443/mcp' });
  const resource = 'HTTPS://SERVERFS.TEST/mcp/';
  const { access_token } = await client.refresh(first.refresh_token, { resource });

  const hosted = {
    origin: site.origin,
    fetch: (url, init) =>
      site.fetch(url, { ...init, headers: { ...init.headers, origin: 'https://claude.ai' } }),
  };
  expect((await sendMcp(hosted, access_token)).status).toBe(200);
  expect((await sendMcp(hosted, undefined)).challenge).toContain('resource_metadata');
});

test('a client that can sign may leave it, but only if its document says so', async () => {
  const site = await startSite();
  const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const logIn = (client_id: string, methods: string[]) => {
    site.documents.set(client_id, {
      ...DOCUMENT,
      client_id,
      jwks: { keys: [publicKey.export({ format: 'jwk' })] },
      token_endpoint_auth_method: 'private_key_jwt',
      token_endpoint_auth_methods_supported: methods,
      token_endpoint_auth_signing_alg: 'RS256',
    });
    return oauthClient(site, client_id).logIn();
  };
  expect((await logIn('https://app.test/both', ['none', 'private_key_jwt'])).status).toBe(200);
  expect((await logIn('https://app.test/signs', ['private_key_jwt'])).error).toBe('invalid_client');
});

test("a login outlasts its client's document, and a client that has none is led to register", async () => {
  const site = await startSite();
  const offersDocuments = async () => {
    const response = await site.fetch(`${site.origin}/.well-known/oauth-authorization-server`);
    return JSON.parse(await response.text()).client_id_metadata_document_supported;
  };
  site.documents.set(DOCUMENT.client_id, DOCUMENT);
  const client = oauthClient(site, DOCUMENT.client_id);
  const first = await client.logIn();
  site.documents.clear();
  await site.restart();
  const { refresh_token, status } = await client.refresh(first.refresh_token);
  expect([status, await offersDocuments()]).toEqual([200, true]);

  const { page } = await oauthClient(site, 'https://claude.ai/blocked').ask();
  expect(page.text).toMatch(/could not fetch.*add it again/s);
  expect(await offersDocuments()).toBe(false);

  for (const path of filesOf(site, 'document')) rmSync(path);
  await site.restart();
  expect(await client.refresh(refresh_token)).toMatchObject({
    status: 503,
    error: 'temporarily_unavailable',
  });
  site.documents.set(DOCUMENT.client_id, DOCUMENT);
  expect((await client.refresh(refresh_token)).status).toBe(200);
});

test("strangers' guesses are limited, and leave the owner a way in", async () => {
  const site = await startSite();
  const client = await registeredClient(site);
  async function guess(times: number, password: string) {
    const { browser, page } = await client.ask();
    let status = 0;
    for (let n = 0; n < times; n++) {
      ({ status } = await browser.submit(page.url, allowing(['read'], password)));
    }
    return status;
  }
  expect(await guess(11, 'wrong')).toBe(429);
  const owner = await client.ask();
  const allow = async (url: string) =>
    (await owner.browser.submit(url, allowing(['read']))).leftFor?.searchParams.has('code');
  expect(await allow(owner.page.url)).toBe(true);

  const statuses = await Promise.all(Array.from({ length: 23 }, () => guess(1, 'wrong')));
  expect(statuses.filter((status) => status === 429)).toHaveLength(3);
  expect(await guess(1, PASSWORD)).toBe(429);
  expect(await allow((await owner.browser.visit(client.authorizationUrl())).url)).toBe(true);
});

test('a damaged file ends one login, is named, and stops nothing else', async () => {
  const site = await startSite();
  const [first, second] = [await registeredClient(site), await registeredClient(site)];
  const lost = await first.logIn();
  const [approval] = filesOf(site, 'approval');
  const damaged = [approval, ...filesOf(site, 'refresh-token')];
  const kept = await second.logIn();
  for (const path of damaged) writeFileSync(path!, '{"id":');

  expect((await sendMcp(site, lost.access_token)).status).toBe(401);
  expect((await second.refresh(kept.refresh_token)).status).toBe(200);
  expect((await (await registeredClient(site)).logIn()).status).toBe(200);
  expect((await site.clients('list')).stdout).toContain(`${approval} is damaged`);
  expect((await site.clients('revoke', '--all')).code).toBe(0);
  expect(filesOf(site, 'approval')).toEqual([]);
});
