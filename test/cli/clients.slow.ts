import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { hasPassword, isOwnersPassword } from '../../oauth/password.js';
import { readServeSettings } from '../../settings/read-serve-settings.js';
import { PASSWORD, registeredClient, sendMcp } from '../oauth/support/oauth-client.js';
import { startSite } from '../oauth/support/site.js';
import { scratch } from '../support/scratch.js';
import { MAIN } from '../support/server-process.js';
import { runServerFs, startServerFs } from '../support/start-server.js';

test('clients are listed, and a revoked one is out at its next request', async () => {
  const site = await startSite();
  const [first, second] = [await registeredClient(site), await registeredClient(site)];
  const tokens = [await first.logIn(), await first.logIn(['write']), await second.logIn()];
  const statuses = () =>
    Promise.all(tokens.map(async ({ access_token }) => (await sendMcp(site, access_token)).status));

  const { stdout } = await site.clients('list');
  const [, id] = /^(\w{8}) +Test app +read,write +\S+ +\S+Z +https:\/\/app.test\/callback$/m.exec(
    stdout,
  )!;
  expect(await site.clients('revoke', 'test APP')).toMatchObject({
    code: 1,
    lines: [expect.stringContaining('2 clients are called')],
  });
  expect(await statuses()).toEqual([200, 200, 200]);
  expect((await site.clients('revoke', id!)).stdout).toBe(`Revoked Test app (${id}).\n`);
  expect(await statuses()).toEqual([401, 401, 200]);
  expect((await first.refresh(tokens[0].refresh_token)).error).toBe('invalid_grant');
  await site.clients('revoke', '--all');
  expect(await statuses()).toEqual([401, 401, 401]);
});

test('a user who cannot read the state folder is not told that no client is approved', async () => {
  const stateDir = scratch({ 'oauth/approval.0.json': '' });
  // Without its capabilities, root too is held to the mode.
  const launcher =
    process.geteuid!() === 0 ? ['setpriv', '--bounding-set=-all', '--inh-caps=-all'] : [];
  chmodSync(stateDir, 0);
  const args = ['clients', 'revoke', '--all', '--state-dir', stateDir];
  const result = await runServerFs(args, { launcher });
  chmodSync(stateDir, 0o700);
  expect(result).toMatchObject({
    code: 1,
    stdout: '',
    lines: [expect.stringContaining('cannot be read (EACCES)')],
  });
});

test('a piped password may come with a BOM and CRLF, and a short one is refused', async () => {
  const stateDir = join(scratch(), 'state');
  async function pipe(input: string) {
    const { child, exited } = startServerFs(['clients', 'password', '--state-dir', stateDir]);
    child.stdin.end(input);
    return (await exited).code;
  }
  expect([await pipe('short\n'), hasPassword(stateDir)]).toEqual([1, false]);
  expect(await pipe('a long enough password\nand a note\n')).toBe(1);
  expect(await pipe('\ufeffcafe\u0301 au lait chaud\r\n')).toBe(0);
  expect(await isOwnersPassword(stateDir, 'caf\u00e9 au lait chaud')).toBe(true);
});

test('a terminal is asked twice, and does not show the password', async () => {
  const stateDir = scratch();
  const command = `${process.execPath} ${MAIN} clients password --state-dir ${stateDir}`;
  const terminal = execa('script', ['--quiet', '--return', '--command', command, '/dev/null']);
  await once(terminal.stdout, 'data');
  terminal.stdin.write(`${PASSWORD}\r${PASSWORD}\r`);
  const { stdout } = await terminal;
  expect(stdout).toMatch(/New password.*The same again.*The password is set/s);
  expect(stdout).not.toContain(PASSWORD);
  expect(await isOwnersPassword(stateDir, PASSWORD)).toBe(true);
});

test('the public address is an HTTPS origin, and needs --http and a key', () => {
  const read = (flags: object, env = {}) => readServeSettings({ http: '0', ...flags }, env).http;
  const publicUrl = 'https://files.test';
  for (const typed of ['HTTPS://Files.test/', 'https://files.test:443/mcp']) {
    expect(read({}, { SERVERFS_PUBLIC_URL: typed })?.publicUrl).toBe(publicUrl);
  }
  for (const typed of [
    '',
    'files.test',
    'http://files.test',
    `${publicUrl}/a`,
    'https://me@files.test',
  ]) {
    expect(() => read({ publicUrl: typed }), typed).toThrow('must be an https:// address');
  }
  expect(() => read({ publicUrl, http: undefined })).toThrow('needs --http');
  expect(() => read({ publicUrl, auth: false })).toThrow('cannot go with --no-auth');
  expect(() => read({ auth: false }, { SERVERFS_PUBLIC_URL: publicUrl })).toThrow('--no-auth');
});
