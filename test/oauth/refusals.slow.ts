import { readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listClients } from '../../oauth/clients.js';
import { setPassword } from '../../oauth/password.js';
import { sha256 } from '../../oauth/store.js';
import { createBrowser } from './support/http.js';
import {
  allowing,
  oauthClient,
  PASSWORD,
  REDIRECT,
  register,
  registeredClient,
  sendMcp,
} from './support/oauth-client.js';
import { changeRecord, startSite } from './support/site.js';

const INVALID_GRANT = { status: 400, error: 'invalid_grant' };

test('nobody logs in without a password or with a wrong one, and guessing is cut off', async () => {
  const site = await startSite({ hasPassword: false });
  const { browser, page } = await (await registeredClient(site)).ask();
  const guess = (password: string) => browser.submit(page.url, allowing(['read'], password));
  expect(page.text).toContain('no password yet');
  for (const password of ['', PASSWORD]) expect((await guess(password)).status).toBe(403);

  await setPassword(site.stateDir, PASSWORD);
  for (let n = 0; n < 10; n++) expect((await guess(`guess ${n}`)).text).toContain('is wrong');
  expect(await guess(PASSWORD)).toMatchObject({ status: 429, leftFor: undefined });
  expect(listClients(site.stateDir)).toEqual([]);
  expect(site.server.lines.join()).not.toMatch(/guess|horse/);
});

test('a code works once, for its own client, verifier, redirect and resource', async () => {
  const site = await startSite();
  const client = await registeredClient(site, { redirect_uris: [REDIRECT, `${REDIRECT}2`] });
  const code = await client.getCode();
  for (const change of [
    { code_verifier: 'w'.repeat(43) },
    { code_verifier: undefined },
    { redirect_uri: `${REDIRECT}2` },
    { client_id: (await registeredClient(site)).id },
  ]) {
    expect(await client.exchange(code, change), JSON.stringify(change)).toMatchObject(
      INVALID_GRANT,
    );
  }
  const { access_token } = await client.exchange(code);
  expect((await sendMcp(site, access_token)).status).toBe(200);
  expect(await client.exchange(code)).toMatchObject(INVALID_GRANT);
  // A reloaded page sends the code again, and that must not end the login.
  expect((await sendMcp(site, access_token)).status).toBe(200);

  const resource = 'https://other.test/mcp';
  expect((await client.exchange(await client.getCode(), { resource })).error).toBe(
    'invalid_target',
  );
  const errorOf = async (change) =>
    (await client.ask(change)).page.leftFor?.searchParams.get('error');
  expect(await errorOf({ resource })).toBe('invalid_target');
  expect(await errorOf({ code_challenge: undefined, code_challenge_method: undefined })).toBe(
    'invalid_request',
  );
  expect(await errorOf({ code_challenge_method: 'plain' })).toBe('invalid_request');
  expect((await client.ask({ redirect_uri: 'https://other.test/callback' })).page).toMatchObject({
    status: 400,
    leftFor: undefined,
    text: expect.stringContaining('Nothing was connected'),
  });
});

test('a forged consent form gets nowhere, and a real one grants no more than was asked', async () => {
  const site = await startSite();
  const client = await registeredClient(site, { client_name: '<img src=x>\u202e"' });
  const { browser, page } = await client.ask({ scope: 'read' });
  expect(page.text).toContain('<bdi>&#60;img src=x&#62;\\u202e&#34;</bdi>');
  expect(page.headers.get('content-security-policy')).toContain("frame-ancestors 'none'");

  const form = allowing(['read', 'write']);
  for (const forged of [
    await createBrowser(site.fetch, site.origin).submit(page.url, form),
    await (await client.ask()).browser.submit(page.url, form),
    await browser.submit(page.url, form, { origin: 'https://other.test' }),
    await browser.submit(page.url, form, {}),
    await browser.submit(page.url, allowing([])),
    await browser.submit(page.url, allowing(['read'], 'x'.repeat(10_000))),
  ]) {
    expect(forged.status).toBeGreaterThanOrEqual(400);
  }
  expect(listClients(site.stateDir)).toEqual([]);

  const { leftFor } = await browser.submit(page.url, [...form, ['redirect_uri', 'https://x.test']]);
  expect(leftFor!.origin).toBe('https://app.test');
  expect((await client.exchange(leftFor!.searchParams.get('code')!)).scope).toBe('read');
  expect((await browser.submit(page.url, form)).text).toContain('The app is connected');

  // The browser is not remembered, and skipping the form only leads back to it.
  const again = await browser.visit(client.authorizationUrl());
  const skipped = await browser.visit(again.url.replace('consent', 'authorize'));
  expect(skipped).toMatchObject({ leftFor: undefined, text: expect.stringContaining('password') });
  const denied = await browser.submit(skipped.url, [['decision', 'deny']]);
  expect(denied.leftFor!.searchParams.get('error')).toBe('access_denied');
});

test('no secret is stored, and a token ends with its time or its address', async () => {
  const site = await startSite();
  const { client_id, client_secret } = await register(site, {
    token_endpoint_auth_method: 'client_secret_post',
  });
  const client = oauthClient(site, client_id, { credentials: () => ({ client_secret }) });
  const code = await client.getCode();
  const storedSecret = { client_secret: sha256(client_secret) };
  expect((await client.exchange(code, storedSecret)).error).toBe('invalid_client');
  const { access_token, refresh_token } = await client.exchange(code);
  const stored = site.storedFiles().map((path) => path + readFileSync(path, 'utf8'));
  for (const secret of [PASSWORD, client_secret, code, access_token, refresh_token]) {
    expect([...stored, ...site.server.lines].join()).not.toContain(secret);
  }
  expect(new Set(site.storedFiles().map((path) => statSync(path).mode & 0o777))).toEqual(
    new Set([0o600]),
  );
  for (const other of [refresh_token, code, sha256(access_token)]) {
    expect((await sendMcp(site, other)).status).toBe(401);
  }

  changeRecord(site, 'access-token', access_token, { exp: 1 });
  expect((await sendMcp(site, access_token)).challenge).toContain('error="invalid_token"');
  const twice = await Promise.all([client.refresh(refresh_token), client.refresh(refresh_token)]);
  for (const each of twice) expect((await sendMcp(site, each.access_token)).status).toBe(200);
  changeRecord(site, 'refresh-token', refresh_token, { consumed: 1 });
  expect(await client.refresh(refresh_token)).toMatchObject(INVALID_GRANT);
  await client.revoke(refresh_token);
  // That was a second window, or a thief, with an old token. The first window goes on.
  expect((await sendMcp(site, twice[0].access_token)).status).toBe(200);
  expect((await client.refresh(twice[0].refresh_token)).status).toBe(200);

  const givenUp = await client.logIn();
  await client.revoke(givenUp.refresh_token);
  expect((await sendMcp(site, givenUp.access_token)).status).toBe(401);

  const old = await client.logIn();
  const moved = { ...site, origin: 'https://moved.test' };
  await site.restart(moved.origin);
  expect((await sendMcp(moved, old.access_token)).status).toBe(401);
  const movedClient = oauthClient(moved, client_id);
  expect(await movedClient.refresh(old.refresh_token, { client_secret })).toMatchObject(
    INVALID_GRANT,
  );
});

test('the owner of an app whose registration is gone is told to add the server again', async () => {
  const { page } = await oauthClient(await startSite(), 'forgotten').ask();
  expect(page).toMatchObject({ status: 400, text: expect.stringContaining('add it again') });
});

test('a second consent says that unticking takes nothing away, and names the line that does', async () => {
  const site = await startSite();
  const client = await registeredClient(site);
  expect((await client.ask()).page.text).not.toContain('earlier logins');
  const { access_token } = await client.logIn(['read', 'write']);

  const { page } = await client.ask();
  const [, id] = /earlier logins keep.*"serverfs clients revoke (\w+)"/.exec(page.text)!;
  await site.clients('revoke', id!);
  expect((await sendMcp(site, access_token)).status).toBe(401);
});
