import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fillFolder } from '../../sandbox/agent-folders.js';
import { Lender } from '../../sandbox/lend.js';
import { CODEX_BWRAP } from '../support/providers.js';
import { scratch } from '../support/scratch.js';
import { SECRET, startSite } from './site.js';

test.each(['~/.m2,~/.cargo', '~'])('SANDBOX_WRITE=%s shows the real caches', async (paths) => {
  const { sh } = await startSite({
    files: { '.m2/repository/a': 'a\n', '.cargo/registry/b': 'b\n' },
    env: { SERVERFS_SANDBOX_WRITE: paths },
  });
  expect(await sh('cat ~/.m2/repository/a ~/.cargo/registry/b; ls ~/.cargo')).toBe(
    'a\nb\nregistry\n',
  );
});

test('SANDBOX_READ=~ shows the home folder', async () => {
  const { sh } = await startSite({ env: { SERVERFS_SANDBOX_READ: '~' } });
  expect(await sh('cat ~/Documents/tax.txt')).toBe(SECRET);
});

test.each(['bwrap', CODEX_BWRAP])(
  "a toolchain's folder may be a link to another disk (%#)",
  async (SERVERFS_BWRAP_BIN) => {
    const { sh } = await startSite({
      files: {
        'disk/cargo/bin/crab': '#!/bin/sh\ncat ~/.cargo/config.toml; ls ~/.cargo/registry/',
        'disk/cargo/config.toml': `jobs = 2\ntoken = "${SECRET}"`,
      },
      before: 'ln -s ~/disk/cargo ~/.cargo',
      env: { PATH: '{home}/.cargo/bin:/usr/bin:/bin', SERVERFS_BWRAP_BIN },
    });
    expect(await sh('touch ~/.cargo/registry/a; crab')).toBe('jobs = 2\na\n');
  },
);

test('a denied folder may be a repository, and one file of another may be shared', async () => {
  const { sh } = await startSite({
    files: { 'app/.aws/config': 'region\n', 'app/.aws/credentials': SECRET, 'app/vault/a': SECRET },
    before: 'git init -q vault',
    env: { SERVERFS_EXTRA_DENY_GLOBS: 'vault', SERVERFS_SANDBOX_READ: '.aws/config' },
  });
  expect(await sh(`mv .aws x 2>&-; cat .aws/config; grep -rs ${SECRET} .`)).toBe('region\n');
});

test('the setting that a failure names lets a build make and remove keys and repositories', async () => {
  const files = { 'app/build/old.key': 'old' };
  const before = 'git init -q build/dep';
  const closed = await startSite({ files, before });
  for (const line of ['rm build/old.key', 'rm -r build/dep']) {
    expect((await closed.run(line)).warnings[0].message).toContain('SERVERFS_SANDBOX_WRITE');
  }
  const { run } = await startSite({ files, before, env: { SERVERFS_SANDBOX_WRITE: 'build' } });
  expect(await run('echo a > build/new.key; cat build/*.key; rm -r build')).toMatchObject({
    exit_code: 0,
    output: 'a\nold',
  });
});

test("a link that a task leaves in an agent's login folder lets nothing in", async () => {
  const home = scratch({
    '.agent/login/a': '',
    '.agent/skills/a': '',
    'skill/a': '',
    '.ssh/id': SECRET,
  });
  const real = join(home, '.agent');
  symlinkSync(join(home, '.ssh'), join(real, 'login/link'));
  symlinkSync(join(home, 'skill'), join(real, 'skills/link'));
  const folder = { path: real, real, private: join(home, 'private'), links: [] };
  const { lent } = await fillFolder(
    { ...folder, loginFolders: ['login'], extensions: ['skills'] },
    new Lender(home, []),
    join(home, 'app'),
  );
  expect(lent.map(({ at }) => at)).toEqual([join(real, 'skills/link'), join(home, 'skill')]);
});

test('more denied files than can be guarded are refused, with the settings that help', async () => {
  const { run } = await startSite({
    before: "mkdir keys; seq -f 'keys/%g.pem' 2000 | xargs touch",
  });
  expect(JSON.stringify(await run('true').catch(String))).toMatch(
    /2001 denied files.*SERVERFS_SANDBOX_WRITE/,
  );
});
