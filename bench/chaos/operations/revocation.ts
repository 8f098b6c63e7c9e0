import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasPassword, setPassword } from '../../../oauth/password.js';
import { createRegistrationAdapter } from '../../../oauth/registrations.js';
import { fetchVia } from '../../../test/oauth/support/http.js';
import {
  oauthClient,
  PASSWORD,
  REDIRECT,
  type Server,
  sendMcp,
} from '../../../test/oauth/support/oauth-client.js';
import { spawnServerFs } from '../../../test/support/server-process.js';
import { PUBLIC_URL } from '../deployment.js';
import type { Site } from '../site.js';
import type { Operation, Trial } from '../trial.js';

/** Three OAuth clients refresh over and over. The owner revokes one, and one gives up its token. */
export const revocation: Operation = {
  faults: ['kill server', 'fill state'],
  moments: { refreshing: 300, givenUp: 20, revoked: 20 },
  run: (trial) => trial.site.deployment.withOauth(() => revoke(trial)),
};

async function revoke(trial: Trial) {
  const { site } = trial;
  const server: Server = {
    origin: PUBLIC_URL,
    fetch: (...args) => fetchVia(Number(new URL(site.deployment.server.url!).port))(...args),
  };
  if (!hasPassword(site.stateDir)) await setPassword(site.stateDir, PASSWORD);
  const [kept, revoked, givenUp] = [
    await connect(site, server),
    await connect(site, server),
    await connect(site, server),
  ];
  let wasGivenUp = false;
  let revoking: Promise<unknown> | undefined;

  await trial.disturb(async () => {
    trial.reach('refreshing');
    const command = spawnServerFs(['clients', 'revoke', revoked.id, '--state-dir', site.stateDir]);
    revoking = command.exited.finally(() => trial.reach('revoked')).finally(() => command.stop());
    const refreshing = [kept, revoked, givenUp].map(async ({ refresh }) => {
      while ((await refresh()) && !trial.progress.hasStruck);
    });
    const givingUp = givenUp.revoke().then(({ status }) => {
      wasGivenUp = status === 200;
      trial.reach('givenUp');
    });
    await Promise.allSettled([revoking, givingUp, ...refreshing]);
  });

  assert.deepEqual(await revoking, { code: 0, signal: null }, 'the owner could not revoke');
  for (const { newest, refresh } of wasGivenUp ? [revoked, givenUp] : [revoked]) {
    assert.equal((await sendMcp(server, newest.access_token)).status, 401, 'a revocation was lost');
    assert(!(await refresh()), 'a revoked client could refresh');
  }
  assert.equal((await sendMcp(server, kept.newest.access_token)).status, 200, 'a token was lost');
  assert(await kept.refresh(), 'a refresh token was lost');
  const folder = join(site.stateDir, 'oauth');
  for (const name of readdirSync(folder).filter((each) => each.endsWith('.json'))) {
    assert.doesNotThrow(
      () => JSON.parse(readFileSync(join(folder, name), 'utf8')),
      `${name} is torn`,
    );
  }
  return wasGivenUp ? 'both revoked' : 'one revoked, one unanswered';
}

/** Registered in the store, since the endpoint's rate limit is too low for a campaign. */
async function connect({ stateDir }: Site, server: Server) {
  const id = randomUUID();
  await createRegistrationAdapter(stateDir).upsert!(id, {
    redirect_uris: [REDIRECT],
    grant_types: ['authorization_code', 'refresh_token'],
    token_endpoint_auth_method: 'none',
  });
  const client = oauthClient(server, id);
  const newest = await client.logIn();
  return {
    id,
    /** The last tokens that the client received. */
    newest,
    revoke: () => client.revoke(newest.refresh_token),
    async refresh() {
      const reply = await client.refresh(newest.refresh_token);
      if (reply.status === 200) Object.assign(newest, reply);
      return reply.status === 200;
    },
  };
}
