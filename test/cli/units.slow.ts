import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { newUser, tunnelFlags } from '../support/new-user.js';
import { scratch } from '../support/scratch.js';

test('as systemd reads the units, each restarts for ever, outlives a killed task and leaves bubblewrap free', async () => {
  const { init, env, units } = newUser();
  await init('~/my app', '--write', '--binary', '--agents', 'codex', ...(await tunnelFlags()));
  const paths = readdirSync(units).map((name) => join(units, name));
  expect(paths).toHaveLength(4);
  const verify = (added = {}) =>
    execa('systemd-analyze', ['verify', '--user', '--man=no', ...paths], {
      env: { ...env, XDG_RUNTIME_DIR: scratch(), ...added },
      extendEnv: false,
      all: true,
    });
  expect((await verify()).all).toBe('');

  // At this level it prints each unit as it has understood it, with the defaults filled in.
  const { stdout } = await verify({ SYSTEMD_LOG_LEVEL: 'debug' });
  for (const fact of [
    'Restart: always',
    'OOMPolicy: continue',
    'KillMode: control-group',
    'PrivateUsers: no',
  ]) {
    expect(stdout.split(`${fact}\n`), fact).toHaveLength(paths.length + 1);
  }
  for (const text of paths.map((path) => readFileSync(path, 'utf8'))) {
    // systemd.unit(5): 0 turns the limit on starts off. systemd.service(5): a listed status wins over Restart=.
    expect(text).toMatch(/^StartLimitIntervalSec=0$/m);
    expect(text).not.toMatch(
      /^(?:RestartPreventExitStatus|NoNewPrivileges|RestrictNamespaces|SystemCallFilter)=/m,
    );
  }
});
