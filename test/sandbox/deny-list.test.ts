import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { until, workOf } from '../support/processes.js';
import { writeFiles } from '../support/scratch.js';
import { runServerFs } from '../support/start-server.js';
import { USERS } from '../support/users.js';
import { SECRET, startSite } from './site.js';

const DENIED = {
  'app/conf/db.yml': SECRET,
  'app/deep/er/server.key': SECRET,
  'app/.aws/config': SECRET,
};
const GLOBS = { SERVERFS_EXTRA_DENY_GLOBS: '/conf/db.yml,/late/*.yml' };
const FIND = `grep -rs ${SECRET} .`;

describe.each(USERS)('as %s', (user) => {
  test('no task can read, move or delete a denied file, nor prepare that for the next', async () => {
    const { sh, read } = await startSite({ user, files: DENIED, env: GLOBS });
    for (const line of [
      'mv conf c2; mv deep/er deep/x; mkdir node_modules; mv deep .aws node_modules; ln .env linked',
      'chmod 0 conf deep',
      'chmod 755 conf deep; chmod 644 .env',
      'chmod 444 conf deep/er',
      'chmod 755 conf deep/er',
      'unshare -Urm sh -c "umount .env; cat .env"',
      'rm -rf ./* .env .aws',
    ]) {
      expect(await sh(`${line}; ${FIND}`)).not.toContain(SECRET);
    }
    expect(await sh('unshare -Um true 2>&1; unshare -U true')).toMatch(/^[^\n]*not permitted\n$/);
    for (const path of [...Object.keys(DENIED), 'app/.env']) expect(read(path)).toContain(SECRET);
  });

  test('no task can disguise a repository so that the next may change its hooks', async () => {
    const { sh, outside } = await startSite({ user, before: 'git init -q; git init -q a/b' });
    const plant = 'chmod 755 .git a; for g in .git a/b/.git; do echo planted > $g/hooks/x; done';
    for (const line of [
      'rm .git/HEAD a/b/.git/HEAD',
      'echo planted > .git/commondir; chmod 0 .git a',
    ]) {
      await sh(line);
      await sh(plant);
      expect(outside('chmod 755 .git a; grep -rl planted . || true')).toBe('');
    }
  });

  test('a file that the owner saves or adds in mid-task is hidden again', async () => {
    const { run, call, app, pid, sh } = await startSite({ user, env: GLOBS });
    const line = `touch up; until [ -e go ]; do sleep 0.01; done; mv late l2; mv new node_modules; ${FIND}; echo end`;
    const { task_id } = await run(line, { wait_seconds: 0 });
    await until(() => existsSync(join(app, 'up')));
    // Now, before the server starts other programs to add the masks.
    const mounts = `/proc/${workOf(pid)[3]}/mountinfo`;
    writeFiles(app, {
      draft: SECRET,
      'new/er/a.pem': SECRET,
      'late/db.yml': SECRET,
      '.ssh/config': SECRET,
    });
    renameSync(join(app, 'draft'), join(app, '.env'));
    await until(() =>
      ['.env', 'new/er/a.pem', 'new/er', 'late/db.yml', 'late', '.ssh'].every((path) =>
        readFileSync(mounts, 'utf8').includes(` ${join(app, path)} `),
      ),
    );
    writeFiles(app, { go: '' });
    const { output } = await call('get_agent_task', { task_id, wait_seconds: 45 });
    expect(output).toMatch(/end\n$/);
    expect(output + (await sh(FIND))).not.toContain(SECRET);
  });
});

test('what changes between two tasks is hidden in the second', async () => {
  const { sh, outside } = await startSite({ files: DENIED, env: GLOBS });
  await sh('true');
  outside(
    `mv deep moved; mkdir -p a/b; echo ${SECRET} > a/b/id_rsa; rm .env; mkdir .env; echo ${SECRET} > .env/x`,
  );
  expect(await sh(`${FIND}; ls moved/er`)).toBe('server.key\n');
});

test('the certificates of installed packages stay readable, and a name need not be UTF-8', async () => {
  const { sh } = await startSite({
    files: {
      'app/node_modules/a/ca.pem': 'a\n',
      'app/.venv/lib/site-packages/certifi/cacert.pem': 'b\n',
    },
    before: `echo ${SECRET} > "$(printf 'caf\\351.key')"`,
  });
  expect(await sh(`cat node_modules/a/*.pem .venv/lib/*/*/*.pem; ${FIND}`)).toBe('a\nb\n');
});

const REPOSITORY =
  'echo public > test.key; git init -qb main; git add README test.key; git commit -qm first';

test("git works under the user's name, beside denied files that it tracks and that it does not", async () => {
  const { run, outside, sh } = await startSite({
    files: { 'app/conf/a.pem': SECRET, 'app/conf/b': 'b' },
    before: `${REPOSITORY}; echo ${SECRET} >> test.key`,
  });
  const line =
    'cat test.key; git add -A && git mv conf/b b && git commit -qm second && git stash -uq && git status -s';
  expect(await run(line)).toMatchObject({ exit_code: 0, output: 'public\n' });
  expect(outside('git show --name-only --format=%an')).toBe('Ada\n\nb');

  await sh('git update-index --add --cacheinfo 100644,$(git hash-object -w README),.env');
  expect(await sh('cat .env')).toBe('app\n');
});

test('doctor names the denied files that git tracks', async () => {
  const { app, home } = await startSite({ before: REPOSITORY });
  const args = ['doctor', app, '--write', '--command', 'test=true', '--json'];
  const { checks } = JSON.parse((await runServerFs(args, { env: { HOME: home } })).stdout);
  expect(checks.filter(({ check }) => check.startsWith('sandbox'))).toMatchObject([
    { status: 'ok' },
    { status: 'warn', detail: expect.stringMatching(/can read them: test\.key\.$/) },
  ]);
});

test("no task can change git's config or hooks, or an agent's settings", async () => {
  const { sh, run, outside } = await startSite({
    files: {
      'app/.claude/settings.json': '{}',
      'app/pkg/.mcp.json': '{}',
      'app/.husky/pre-commit': '',
    },
    before: `${REPOSITORY}; git config core.hooksPath .husky/_; git init -q inner; git worktree add -q tree
      rm -r inner/.git/hooks; ln -s ../../.husky inner/.git/hooks`,
  });
  const state = () => outside('grep -rl planted . || true; readlink inner/.git/hooks');
  await sh(`for f in .git/hooks/pre-commit .git/config inner/.git/config tree/.git .git/worktrees/tree/commondir .git/commondir \
    .husky/pre-commit .claude/settings.json .claude/settings.local.json pkg/.mcp.json; do echo planted >> $f; done
    mv .git g; mv .git/hooks .git/h; mv .claude c; echo planted > .git/c; mv .git/c .git/config; rm .git/c`);
  expect(state()).toBe('../../.husky');

  // No placeholder can be put in a repository that has this folder.
  outside('mkdir inner/.git/reftable');
  for (const redirect of ['ln -sfn /tmp inner/.git/hooks', 'echo planted > inner/.git/commondir']) {
    expect(await run(`echo planted > .git/config.worktree; ${redirect}; sleep 600`)).toMatchObject({
      status: 'failed',
      error_code: 'SANDBOX_UNAVAILABLE',
      warnings: [{ code: 'git_settings_restored' }],
    });
    expect(state()).toBe('../../.husky');
  }
  expect(outside('ls .git')).not.toContain('commondir');
});

test('a linked work tree has its repository, and a forged pointer has none', async () => {
  const { run, sh, outside } = await startSite({
    before: `cd ..; mv app main; cd main; ${REPOSITORY}; git worktree add -q ../app
      cd ../Documents; git init -q; git add .; git commit -qm tax`,
  });
  expect(
    await run('git commit -qm second --allow-empty; ! git config a.b c 2>/dev/null'),
  ).toMatchObject({ exit_code: 0 });
  expect(outside('git log -1 --format=%s')).toBe('second');
  expect(await sh('cat ../main/.env')).not.toContain(SECRET);

  outside('echo "gitdir: ../Documents/.git" > .git');
  expect(await sh('git show')).not.toContain(SECRET);
});
