import { expect, test } from 'vitest';
import { oauthClient, REDIRECT, register, sendMcp } from './support/oauth-client.js';
import { startSite } from './support/site.js';

test('floods of registrations, fetches and refreshes are bounded, and spare approved clients', async () => {
  const site = await startSite();
  const id = 'https://app.test/client.json';
  const grant_types = ['authorization_code', 'refresh_token'];
  site.documents.set(id, { client_id: id, redirect_uris: [REDIRECT], grant_types });
  const approved = oauthClient(site, id);
  let tokens = await approved.logIn();
  // The restart forgets the document.
  await site.restart();

  expect((await register(site, { client_name: 'x'.repeat(20_000) })).status).toBe(413);
  const answers = await Promise.all(Array.from({ length: 40 }, () => register(site)));
  expect(answers.filter(({ status }) => status === 429)).toHaveLength(30);
  expect(site.storedFiles().filter((path) => path.includes('/client.'))).toHaveLength(10);
  for (const path of ['/oauth/register/', '/oauth/REGISTER']) {
    expect((await site.fetch(site.origin + path, { method: 'POST' })).status).toBe(404);
  }

  site.fetched.length = 0;
  await Promise.all(Array.from({ length: 40 }, (_, n) => oauthClient(site, `${id}?${n}`).ask()));
  expect(site.fetched).toHaveLength(30);

  for (let round = 0; round < 25; round++) tokens = await approved.refresh(tokens.refresh_token);
  expect((await sendMcp(site, tokens.access_token)).status).toBe(200);
  expect(site.storedFiles().filter((path) => path.includes('-token.'))).toHaveLength(40);
});

test('a metadata document is fetched only from a public HTTPS address, whole and unredirected', async () => {
  const site = await startSite();
  const publish = (id: string, more = {}) => {
    site.documents.set(id, { client_id: id, redirect_uris: [REDIRECT], ...more });
    return id;
  };
  const statusOf = async (id: string) => (await oauthClient(site, id).ask()).page.status;

  for (const id of ['https://private.test/a', 'https://app.test:8443/a', 'http://app.test/a']) {
    expect(await statusOf(publish(id)), id).toBe(400);
  }
  const keys = {
    token_endpoint_auth_method: 'private_key_jwt',
    jwks_uri: 'https://private.test/k',
  };
  const { client_id } = await register(site, keys);
  const parts = [
    { alg: 'ES256' },
    { iss: client_id, sub: client_id, aud: site.origin, jti: '1', exp: 2 ** 32 },
  ];
  const signed = {
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
    client_assertion: `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.AA`,
  };
  expect((await oauthClient(site, client_id).refresh('x', signed)).error).toMatch(
    /^invalid_client/,
  );
  expect(site.fetched).toEqual([]);

  const good = publish('https://app.test/good');
  site.documents.set('https://app.test/moved', new URL(good));
  expect(await statusOf('https://app.test/moved')).toBe(400);
  expect(site.fetched).not.toContain(good);
  expect(await statusOf(publish('https://app.test/big', { padding: 'x'.repeat(20_000) }))).toBe(
    400,
  );
  expect(await statusOf(publish('https://app.test/other', { client_id: good }))).toBe(400);
  expect(await statusOf(good)).toBe(200);
});
