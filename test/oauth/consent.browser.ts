import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { listenOnLoopback } from '../support/listen.js';
import { oauthClient, PASSWORD, register, sendMcp } from './support/oauth-client.js';
import { openPhone } from './support/phone.js';
import { startProxiedSite } from './support/proxy.js';

type Site = Awaited<ReturnType<typeof startProxiedSite>>;

/** A client whose page trades each code that it is sent for tokens. */
async function startApp(site: Site) {
  const answers: string[] = [];
  const tokens: string[] = [];
  async function serve(request, response) {
    const { pathname, searchParams } = new URL(request.url!, redirect_uri);
    if (pathname !== '/callback') return void response.writeHead(404).end();
    const code = searchParams.get('code');
    answers.push(code ?? searchParams.get('error')!);
    const { access_token } = code ? await client.exchange(code) : { access_token: undefined };
    if (access_token) tokens.push(access_token);
    response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Back at the client</h1>');
  }
  const server = createServer((request, response) => void serve(request, response));
  const redirect_uri = `http://127.0.0.1:${await listenOnLoopback(server)}/callback`;
  const { client_id } = await register(site, { redirect_uris: [redirect_uri] });
  const client = oauthClient(site, client_id, { redirect_uri });
  return { id: client_id, link: client.authorizationUrl(), answers, tokens };
}

type App = Awaited<ReturnType<typeof startApp>>;

async function expectConnectedOnce(site: Site, apps: App[]) {
  for (const { answers, tokens } of apps) {
    expect([new Set(answers).size, tokens.length]).toEqual([1, 1]);
    expect((await sendMcp(site, tokens[0])).status).toBe(200);
  }
  expect((await site.listed()).map(({ client_id }) => client_id).reverse()).toEqual(
    apps.map(({ id }) => id),
  );
  expect(site.storedFiles().filter((path) => path.includes('/approval.'))).toHaveLength(
    apps.length,
  );
}

const button = (page: Page, name: string) => page.getByRole('button', { name });
const heading = (page: Page, name: string | RegExp) =>
  page.getByRole('heading', { name }).waitFor();

async function fillIn(page: Page, link: string, password = PASSWORD) {
  await page.goto(link);
  await page.getByLabel('Your ServerFS password').fill(password);
}

/** Taps as a thumb does: at a place, whatever the page is doing. Each request takes 300 ms longer. */
async function tapTwice(page: Page, names: [string, string], gapMs: number) {
  const [first, second] = await Promise.all(names.map((name) => button(page, name).boundingBox()));
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Network.enable');
  const speeds = { downloadThroughput: 50_000, uploadThroughput: 50_000 };
  await devTools.send('Network.emulateNetworkConditions', {
    offline: false,
    latency: 300,
    ...speeds,
  });
  await page.mouse.click(first!.x + 20, first!.y + 20);
  await sleep(gapMs);
  await page.mouse.click(second!.x + 20, second!.y + 20);
  await heading(page, /Back at the client|The app is connected/);
  await devTools.detach();
}

test.each([true, false])(
  'two taps on a slow network connect once (scripts: %s)',
  async (javaScriptEnabled) => {
    const site = await startProxiedSite();
    const { page } = await openPhone(site, { javaScriptEnabled });
    let forms = 0;
    page.on('request', (request) => request.method() === 'POST' && forms++);
    const apps: App[] = [];
    for (const [second, gapMs] of [
      ['Allow', 100],
      ['Deny', 300],
      ['Allow', 600],
      ['Allow', 900],
      ['Allow', 1200],
      ['Allow', 1500],
    ] as const) {
      const app = await startApp(site);
      apps.push(app);
      await fillIn(page, app.link);
      await tapTwice(page, ['Allow', second], gapMs);
    }
    await expectConnectedOnce(site, apps);
    // The page holds the second tap back. Without its script, the server has to cope.
    expect(forms > apps.length).toBe(!javaScriptEnabled);
  },
);

test('after a wrong password, Back and reload show the form and are no guess', async () => {
  const site = await startProxiedSite();
  const { page, press } = await openPhone(site);
  const app = await startApp(site);
  await fillIn(page, app.link, 'not the password');
  await button(page, 'Allow').click();
  await page.getByText('That password is wrong.').waitFor();
  for (let n = 0; n < 11; n++) await page.reload();
  await page.goBack();
  await page.getByLabel('Your ServerFS password').fill(PASSWORD);
  await press('Allow');
  expect(site.server.logs.filter(({ event }) => event === 'oauth_wrong_password')).toHaveLength(1);

  await page.reload();
  await page.goBack();
  await heading(page, 'The app is connected');
  await page.reload();
  await heading(page, 'The app is connected');
  await expectConnectedOnce(site, [app]);
});

test('a link in two tabs takes the first answer only', async () => {
  const site = await startProxiedSite();
  const { page, press } = await openPhone(site);
  const other = await page.context().newPage();
  const apps: App[] = [];
  for (const [first, second, shown] of [
    ['Allow', 'Allow', 'The app is connected'],
    ['Allow', 'Deny', 'The app is connected'],
    ['Deny', 'Allow', 'You have denied this request'],
  ] as const) {
    const app = await startApp(site);
    apps.push(app);
    await fillIn(page, app.link);
    await fillIn(other, app.link);
    await press(first);
    await button(other, second).click();
    await heading(other, shown);
  }
  expect(apps.pop()!.answers).toEqual(['access_denied']);
  await expectConnectedOnce(site, apps);
});
