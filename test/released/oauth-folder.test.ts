import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { oauthClient, sendMcp } from '../oauth/support/oauth-client.js';
import { startSite } from '../oauth/support/site.js';

test("53b8a70's password, registrations and logins all still work", async () => {
  const site = await startSite();
  const archive = fileURLToPath(new URL('53b8a70-oauth.tar.gz', import.meta.url));
  rmSync(join(site.stateDir, 'oauth'), { recursive: true });
  execaSync('tar', ['-xpzf', archive, '--no-same-owner'], { cwd: site.stateDir });
  const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
  const { madeAt, document, logins, unapproved, clients } = readJson(
    join(site.stateDir, 'record.json'),
  );
  // Tokens expire, so each is given the life that it had when the fixture was made.
  for (const path of site.storedFiles().filter((each) => each.includes('-token.'))) {
    const token = readJson(path);
    const exp = token.exp - madeAt + Math.floor(Date.now() / 1000);
    writeFileSync(path, JSON.stringify({ ...token, exp }));
  }
  expect(clients).toHaveLength(3);
  expect(await site.listed()).toMatchObject(clients);
  site.documents.set(document.client_id, document);
  await site.restart();

  for (const { client_id, client_secret, resource, scope, ...tokens } of logins) {
    expect((await sendMcp(site, tokens.access_token)).status).toBe(200);
    const client = oauthClient(site, client_id);
    const fresh = await client.refresh(tokens.refresh_token, { client_secret, resource });
    expect(fresh).toMatchObject({ status: 200, scope });
    expect((await sendMcp(site, fresh.access_token)).status).toBe(200);
  }
  expect(await site.listed()).toMatchObject(clients);
  expect((await oauthClient(site, unapproved).logIn()).status).toBe(200);
});
