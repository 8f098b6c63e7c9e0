import { existsSync, readFileSync, watch } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { until, workOf } from '../support/processes.js';
import { USERS } from '../support/users.js';
import { SECRET, startSite } from './site.js';

const REPOSITORY = 'git init -qb main; git add README; git commit -qm first';

describe.each(USERS)('as %s', (user) => {
  test('settings stay read-only, and a tracked key as staged, after the owner saves them', async () => {
    const { run, call, app, pid, outside, read } = await startSite({
      user,
      files: { 'app/.mcp.json': '{}', 'app/test.key': 'public\n' },
      before: `${REPOSITORY}; git add test.key`,
    });
    const plant = 'echo planted | tee -a .git/config .mcp.json; cat .mcp.json test.key';
    const { task_id } = await run(`touch up; until [ -e go ]; do sleep 0.01; done; ${plant}`, {
      wait_seconds: 0,
    });
    await until(() => existsSync(join(app, 'up')));
    // Now, before the server starts other programs to add the masks.
    const mounts = `/proc/${workOf(pid)[3]}/mountinfo`;
    outside(`git config -f .git/config a.b c; echo saved > new
      chown --reference=. new .git/config; mv new .mcp.json; echo ${SECRET} > new; mv new test.key`);
    await until(() =>
      ['.git/config', '.mcp.json', 'test.key'].every((path) =>
        readFileSync(mounts, 'utf8').includes(` ${join(app, path)} ro,`),
      ),
    );
    outside('touch go');
    expect((await call('get_agent_task', { task_id, wait_seconds: 45 })).output).toMatch(
      /saved\npublic\n$/,
    );
    expect(read('app/.git/config') + read('app/.mcp.json')).not.toContain('planted');
  });

  test('a denied folder that git tracks does not seem deleted', async () => {
    const { run, outside } = await startSite({
      user,
      files: { 'app/t/.ssh/sub/config': 'public\n', 'app/t/.ssh/id': SECRET },
      before: `${REPOSITORY}; git add t/.ssh/sub; git commit -qm second`,
    });
    expect(await run('git add -A; git status -s; grep -rh . t')).toMatchObject({
      output: 'public\n',
    });
    expect(outside('git -c safe.directory="*" diff --cached --name-only')).toBe('');
  });
});

test('what is put back after a task is put back where it was, whatever links the task has left', async () => {
  const { sh, read, outside } = await startSite({
    files: { '.ssh/config': 'mine', '.ssh/commondir': 'mine', '.ssh/gitdir': 'mine' },
    before: 'git init -q a; mv a/.git/config a/c; ln -s ../c a/.git/config',
  });
  await sh('mv a b; mkdir a; ln -s ~/.ssh a/.git; ln -sf /planted b/.git/config');
  expect(['config', 'commondir', 'gitdir'].map((name) => read(`.ssh/${name}`))).toEqual(
    Array(3).fill('mine'),
  );
  expect(outside('readlink b/.git/config; find b -name commondir')).toBe('../c');
});

test('git passes over a denied file, and over no other of that name', async () => {
  const { sh } = await startSite({
    files: { 'app/conf/db.yml': SECRET, 'app/test/db.yml': '', 'app/in/a [1].key': SECRET },
    env: { SERVERFS_EXTRA_DENY_GLOBS: '/conf/db.yml' },
    before: `${REPOSITORY}; echo in > .git/info/exclude; git init -q in; echo x > "$(printf 'caf\\351.key')"`,
  });
  expect(await sh('git add -A; git status -s; cd in; git add -A; git status -s')).toBe(
    'A  test/db.yml\n',
  );
});

test('git does not prune the work trees that the sandbox leaves out', async () => {
  const { run, outside } = await startSite({
    before: `${REPOSITORY}; git worktree add -q ../tree; echo ${SECRET} > ../tree/new; git -C ../tree add new`,
  });
  expect(await run('git worktree prune && git gc -q && ls ../tree')).toMatchObject({
    exit_code: 0,
    output: '',
  });
  expect(outside('git -C ../tree status -s')).toBe('A  new');
});

test('a work tree inside a bare repository does not get the ones beside it', async () => {
  const { sh } = await startSite({
    before: `${REPOSITORY}; cd ..; git clone -q --bare app bare; rm -r app
      git -C bare worktree add -q one; git -C bare worktree add -q b/two
      ln -s bare/one app; echo ${SECRET} > bare/b/two/.env`,
  });
  await sh('cd ../worktrees; rm two/HEAD; mv ../b ../lfs');
  expect(await sh(`grep -rs ${SECRET} ..; git log --format=%s`)).toBe('first\n');
});

test('tasks in two workdirs cannot pass one off as the git folder of the other', async () => {
  const { sh, call, app } = await startSite({ files: { 'other/.env': SECRET } });
  const forge = `touch HEAD; printf '[core]\\nworktree = ${app}\\n' > config`;
  await call('run_command', { workdir: 'other', name: 'sh', args: [forge] });
  await sh('echo "gitdir: ../other" > .git');
  expect(await sh('cat ../other/.env')).not.toContain(SECRET);
});

test("a task cannot have another repository's files staged for the next", async () => {
  const { sh } = await startSite({
    before: `${REPOSITORY}; cd ../Documents; git init -q; cp tax.txt .env; git add .env`,
  });
  await sh('for n in index objects; do rm -rf .git/$n; ln -s ~/Documents/.git/$n .git/$n; done');
  expect(await sh('cat .env')).not.toContain(SECRET);
});

test('a folder of hooks is read-only by its full path too, and in a linked work tree', async () => {
  const { sh, outside } = await startSite({
    files: { 'app/.husky/pre-push': '', 'app/in/hooks/pre-push': '' },
    before: `${REPOSITORY}; git add .husky; git commit -qm hooks; git worktree add -q tree
      git config core.hooksPath .husky/_; git init -q in; git -C in config core.hooksPath "$PWD/in/hooks"`,
  });
  await sh('echo planted | tee tree/.husky/pre-push in/hooks/pre-push');
  expect(outside('grep -rl planted . || true')).toBe('');
});

test('a workdir in a folder named worktrees cannot pass itself off as a linked work tree', async () => {
  const { sh } = await startSite({
    before: 'cd ..; mkdir worktrees; mv app worktrees; ln -s worktrees/app app',
  });
  await sh(
    'touch HEAD; echo ../.. > commondir; echo "$PWD/.git" > gitdir; echo "gitdir: ." > .git',
  );
  expect(await sh('cat ~/Documents/tax.txt')).not.toContain(SECRET);
});

test("git's config can be let in alone", async () => {
  const env = { SERVERFS_SANDBOX_WRITE: '.git/config' };
  const { sh } = await startSite({ env, before: REPOSITORY });
  expect(await sh('git config a.b c; git config a.b; touch .git/hooks/x 2>&- || echo no')).toBe(
    'c\nno\n',
  );
});

test('a repository stays guarded when the task of another of its work trees ends', async () => {
  const { run, call, app, outside } = await startSite({
    before: `${REPOSITORY}; rm -r ../other; git worktree add -q ../other`,
  });
  const plant = 'echo planted > .git/commondir; cat .git/commondir';
  const { task_id } = await run(`touch up; until [ -e go ]; do sleep 0.01; done; ${plant}`, {
    wait_seconds: 0,
  });
  await until(() => existsSync(join(app, 'up')));
  const other = await call('run_command', {
    workdir: 'other',
    name: 'sh',
    args: ['git status -s'],
  });
  expect(other.exit_code).toBe(0);
  outside('touch go');
  expect((await call('get_agent_task', { task_id, wait_seconds: 45 })).output).toMatch(/\n\.\/\n$/);
  expect(outside('ls .git')).not.toContain('commondir');
});

test("git can prune a work tree that went with an earlier task's /tmp", async () => {
  const { sh } = await startSite({ before: REPOSITORY });
  await sh('git worktree add -q /tmp/tree');
  expect(await sh('git worktree prune; git worktree add -q /tmp/tree tree && echo ok')).toBe(
    'ok\n',
  );
});

test("a work tree's own config is read-only wherever git would read one", async () => {
  const { sh } = await startSite({
    before: `${REPOSITORY}; git worktree add -q tree; git config extensions.worktreeConfig true`,
  });
  const files = '.git/config.worktree .git/worktrees/tree/config.worktree';
  expect(await sh(`echo planted | tee ${files} >/dev/null 2>&1; cat ${files}; echo end`)).toBe(
    'end\n',
  );
});

test('a failure in the workdir is not blamed on a path outside', async () => {
  const { run } = await startSite({ before: REPOSITORY });
  expect((await run('cat "$PWD/src/missing"')).warnings).toBeUndefined();
  expect((await run('git branch -m other')).warnings[0].message).toContain("git's config");
});

// Git dies of an empty `commondir`, and both the server and an editor may run it at that moment.
test("the placeholder in git's folder has its content from the start", async () => {
  const { sh, app } = await startSite({ before: REPOSITORY });
  const events: string[] = [];
  const watcher = watch(join(app, '.git'), (event, name) => events.push(`${event} ${name}`));
  onTestFinished(() => watcher.close());
  expect(await sh('cat .git/commondir; touch .git/last')).toBe('./\n');
  await until(() => events.includes('rename last'));
  expect(events).not.toContain('change commondir');
});

test('settings are read-only in a folder whose name is not UTF-8', async () => {
  const { sh, outside } = await startSite({
    before: `name=$(printf 'caf\\351'); git init -q $name; echo {} > $name/.mcp.json`,
  });
  const plant = 'echo planted | tee .mcp.json .git/config .git/hooks/pre-commit';
  expect(await sh(`cd caf*; ${plant}; git status -s`)).toContain('?? .mcp.json');
  expect(outside('grep -rl planted . || true')).toBe('');
});
