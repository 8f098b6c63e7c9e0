import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SECRET, startSite } from '../sandbox/site.js';
import { IDENTITY } from '../support/git.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { startSshd } from '../support/sshd.js';
import { startServer } from '../support/start-server.js';
import { createRepository, createWitness, pathsIn, serveGit, writeHooks } from './fixture.js';

async function createClone() {
  const sshd = await startSshd();
  const remote = createRepository({}, scratch(), '--bare');
  const local = createRepository({ 'a.txt': 'old\n', 'b.txt': 'kept\n' });
  local.git('remote', 'add', 'origin', sshd.urlOf(remote.root));
  return {
    ...local,
    sshd,
    remote,
    gitconfig: `${IDENTITY}[core]\nsshCommand = ${sshd.sshCommand}\n`,
  };
}

async function serveClone() {
  const clone = await createClone();
  const served = await serveGit(clone.root);
  writeFiles(served.home, { '.gitconfig': clone.gitconfig });
  return { ...clone, ...served };
}

test('review, commit on a new branch and push take three calls, and a deleted file comes back in one', async () => {
  const { root, git, write, remote, gitconfig } = await createClone();
  writeHooks(join(remote.root, 'hooks'), {
    'post-receive': 'echo Open https://example.com/pull/new/fix',
  });
  write({ 'a.txt': 'changed\n', 'new.txt': 'new\n' });
  const env = { HOME: scratch({ '.gitconfig': gitconfig }), SERVERFS_GIT_PUSH: 'true' };
  const { call } = await startServer([`app=${root}`, '--write'], { env });
  const workdir = 'app';

  const review = await call('inspect_git', { workdir, view: 'diff' });
  const { commit } = await call('commit_changes', {
    workdir,
    paths: pathsIn(review),
    message: 'Fix',
    branch: 'fix',
  });
  expect(await call('push_branch', { workdir })).toEqual({
    workdir,
    repository: '',
    branch: 'fix',
    remote: 'origin',
    commit,
    outcome: 'created',
    message: 'Open https://example.com/pull/new/fix',
  });
  expect(remote.git('show', '--format=', 'fix')).toBe(review.patch);
  expect(git('status', '--short', '--branch')).toBe('## fix...origin/fix\n');

  rmSync(join(root, 'b.txt'));
  await call('checkout_git', { workdir, paths: ['b.txt'] });
  expect(readFileSync(join(root, 'b.txt'), 'utf8')).toBe('kept\n');
});

test('--git alone lists no push', async () => {
  const { client } = await startServer([`app=${scratch()}`, '--write', '--git']);
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names.filter((name) => /push|checkout/.test(name))).toEqual(['checkout_git']);
});

test("nothing is forced, deleted or run, whatever the repository's config says", async () => {
  const w = await serveClone();
  const { program, hasRun } = createWitness();
  await w.call('push_branch');
  w.remote.git('branch', 'theirs', 'main');
  w.commitAll('Second', { 'a.txt': '2' });
  w.git('tag', '--annotate', '--message', 'Tag', 'v1');
  const programs = [
    'core.sshCommand',
    'core.askPass',
    'credential.helper',
    'remote.origin.receivePack',
    'remote.origin.vcs',
  ];
  for (const key of programs) w.git('config', key, program);
  for (const key of ['remote.origin.mirror', 'push.followTags']) w.git('config', key, 'true');
  w.git('config', 'remote.origin.push', '+refs/heads/*:refs/heads/*');
  writeHooks(w.at('.git/hooks'), { 'pre-push': program });

  expect(await w.code('push_branch')).toBe('GIT_HOOK_REQUIRED');
  const args = { no_verify: true };
  expect(await w.call('push_branch', args)).toMatchObject({
    outcome: 'updated',
    skipped_hooks: ['pre-push'],
  });
  expect(await w.call('push_branch', args)).toMatchObject({ outcome: 'up_to_date' });
  w.git('commit', '--amend', '--message', 'Rewritten');
  expect((await w.fail('push_branch', args)).text).toContain('nothing is forced');
  expect(w.remote.git('for-each-ref', '--format=%(refname:short) %(subject)')).toBe(
    'main Second\ntheirs First\n',
  );

  writeHooks(join(w.remote.root, 'hooks'), { 'pre-receive': program });
  w.git('switch', '--create', 'topic');
  for (const url of [w.remote.root, `file://${w.remote.root}`, `ext::${program}`]) {
    appendFileSync(join(w.home, '.gitconfig'), `[serverfs]\npushUrl = ${url}\n`);
    w.git('config', 'remote.origin.pushUrl', url);
    expect((await w.fail('push_branch', args)).text).toContain('only ssh, https');
    expect(await w.code('push_branch', { ...args, remote: url })).toBe('INVALID_REQUEST');
  }
  expect(hasRun()).toBe(false);
});

test('a remote that a task made is refused, also after a restart, until the user allows it', async () => {
  const { root, sshd, remote, gitconfig } = await createClone();
  const inner = createRepository({ a: '1' }, join(root, 'libs/inner'));
  const [innerRemote, other] = [1, 2].map(() => createRepository({}, scratch(), '--bare'));
  inner.git('remote', 'add', 'origin', sshd.urlOf(innerRemote!.root));
  const HOME = scratch({ '.gitconfig': gitconfig });
  const env = { HOME, SERVERFS_GIT_PUSH: 'true', SERVERFS_STATE_DIR: scratch() };
  const start = () => startServer([`app=${root}`, '--write', '--command', 'sh=sh -c ...'], { env });
  const [workdir, url, known] = ['app', sshd.urlOf(other!.root), sshd.urlOf(remote.root)];

  const first = await start();
  const line = `git init -qb main new; cd new; git commit -q --allow-empty -m New
    git remote add origin ${url}
    git remote add both ${known}; git remote set-url --add both ${url}
    git remote add led ${known}x; git config url.${url}.pushInsteadOf ${known}x`;
  await first.call('run_command', { workdir, name: 'sh', args: [line] });
  await first.client.close();
  const { call, fail } = await start();
  for (const name of ['origin', 'both', 'led']) {
    const { text } = await fail('push_branch', { workdir, path: 'new', remote: name });
    expect(text).toContain('serverfs.pushUrl');
  }
  expect(other!.git('for-each-ref')).toBe('');

  await call('push_branch', { workdir, path: 'libs/inner' });
  appendFileSync(join(HOME, '.gitconfig'), `[serverfs]\npushUrl = ${url}\n`);
  await call('push_branch', { workdir, path: 'new' });
  expect(other!.git('log', '--format=%s', 'main')).toBe('New\n');
});

test('a pre-push hook runs in the sandbox, is told what git would tell it, and decides', async () => {
  const sshd = await startSshd();
  const remote = createRepository({}, scratch(), '--bare');
  const url = sshd.urlOf(remote.root);
  const w = await startSite({
    env: { SERVERFS_GIT_PUSH: 'true' },
    files: { '.gitconfig': `${IDENTITY}[core]\nsshCommand = ${sshd.sshCommand}\n` },
    before: `git init -qb main; git add README; git commit -qm First; git remote add origin ${url}`,
  });
  const hook = (line: string) => writeHooks(join(w.app, '.git/hooks'), { 'pre-push': line });
  const workdir = 'app';

  hook('echo Tests fail; cat ~/.ssh/id_ed25519; exit 1');
  const { code, text } = await w.fail('push_branch', { workdir });
  expect([code, remote.git('for-each-ref')]).toEqual(['GIT_HOOK_FAILED', '']);
  expect(text).toContain('Tests fail');
  expect(text).not.toContain(SECRET);

  hook('echo "$@" $(cat) >> told');
  const first = (await w.call('push_branch', { workdir })).commit;
  w.outside('git commit -q --allow-empty -m Second');
  const second = (await w.call('push_branch', { workdir })).commit;
  expect(w.read('app/told').split('\n')).toEqual([
    `origin ${url} refs/heads/main ${first} refs/heads/main ${'0'.repeat(40)}`,
    `origin ${url} refs/heads/main ${second} refs/heads/main ${first}`,
    '',
  ]);
});

test('a locked key or an unknown host fails without a prompt', async () => {
  const w = await serveClone();
  const { program, hasRun } = createWitness();
  for (const name of ['SSH_ASKPASS', 'GIT_ASKPASS']) vi.stubEnv(name, program);
  vi.stubEnv('SSH_ASKPASS_REQUIRE', 'force');
  execFileSync('ssh-keygen', [
    '-q',
    '-p',
    '-P',
    '',
    '-N',
    'a made-up phrase',
    '-f',
    w.sshd.at('user'),
  ]);
  expect((await w.fail('push_branch')).text).toContain('no login that it accepts');
  writeFileSync(w.sshd.at('known_hosts'), '');
  expect((await w.fail('push_branch')).text).toContain('host key is unknown');
  expect(hasRun()).toBe(false);
});

test("a refusal has the remote's words, without credentials", async () => {
  const w = await serveClone();
  w.git('remote', 'add', 'web', 'https://me:made-up-token@example.com/app');
  const words =
    'Protected. See https://me:pass@example.com/rules?access_token=abc and made-up-token';
  writeHooks(join(w.remote.root, 'hooks'), { 'pre-receive': `echo '${words}'; exit 1` });
  const { code, text } = await w.fail('push_branch');
  expect(code).toBe('GIT_PUSH_FAILED');
  expect(text).toMatch(
    /declined.*\nProtected\. See https:\/\/example\.com\/rules\?access_token=\*+ and \*+$/,
  );
});

test("over HTTP, the user's own credential helper logs in, and without one nothing asks", async () => {
  const remote = createRepository({}, scratch(), '--bare');
  async function serve(request: IncomingMessage, response: ServerResponse) {
    if (request.headers.authorization !== `Basic ${btoa('me:made-up-token')}`) {
      return void response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    }
    const [PATH_INFO, QUERY_STRING] = request.url!.split('?');
    const cgi = {
      PATH_INFO,
      QUERY_STRING,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
    };
    const env = {
      ...cgi,
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: remote.root,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'me',
    };
    const output = execFileSync('git', ['http-backend'], { env, input: await buffer(request) });
    const type = /^Content-Type: (.*)/m.exec(output.toString())![1]!;
    response
      .writeHead(200, { 'content-type': type })
      .end(output.subarray(output.indexOf('\r\n\r\n') + 4));
  }
  const server = createServer((...exchange) => void serve(...exchange)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${(server.address() as { port: number }).port}`;
  const { root, git } = createRepository({ a: '1' });
  git('remote', 'add', 'web', `http://${host}/`);
  const w = await serveGit(root);
  vi.stubEnv('no_proxy', '*');

  expect((await w.fail('push_branch')).text).toContain('no login that it accepts');
  writeFiles(w.home, {
    '.gitconfig': '[credential]\nhelper = store',
    '.git-credentials': `http://me:made-up-token@${host}\n`,
  });
  expect(await w.call('push_branch')).toMatchObject({ remote: 'web', outcome: 'created' });
  expect(remote.git('show', 'main:a')).toBe('1');
});
