import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { canCloseAbstractSockets } from '../../linux/landlock.js';
import { startServer } from '../support/start-server.js';
import { USERS } from '../support/users.js';
import { SECRET, startSite } from './site.js';

async function listen(address: object) {
  const server = createServer((socket) => socket.end('reached'));
  onTestFinished(() => void server.close());
  await once(server.listen(address), 'listening');
  return server.address();
}

const connectTo = (address: object) =>
  `'${process.execPath}' -e 'net.connect(${JSON.stringify(address)}).on("error", (e) => console.log(e.code)).pipe(process.stdout)'`;

describe.each(USERS)('as %s', (user) => {
  test('a command has its workdir, and nothing else of the user', async () => {
    const { sh, read, home, pid } = await startSite({ user });
    // A reply has only the end of a long output.
    await sh(
      `exec >seen 2>&1; cat README .env ~/.ssh/* ~/Documents/* ../other/* ~/.gitconfig /proc/${pid}/environ /proc/*/environ; env; ls ~/.local/state; ls /proc/self/fd | xargs`,
    );
    const seen = read('app/seen');
    expect(seen).toMatch(/^app\n.*\n0 1 2 3\n$/s);
    expect(seen).not.toMatch(new RegExp(`${SECRET}|^serverfs$`, 'm'));

    await sh(
      'echo new > made; rm -rf ~/Documents ../other .env; echo x > ~/.bashrc; echo x > .env',
    );
    expect(read('app/made')).toBe('new\n');
    for (const path of ['Documents/tax.txt', 'other/plan.txt', 'app/.env']) {
      expect(read(path)).toContain(SECRET);
    }
    expect(existsSync(join(home, '.bashrc'))).toBe(false);
    expect(
      await sh(
        'for f in /usr/x /etc/x /x /run/x; do touch $f 2>/dev/null && echo $f; done; wc -c 2>/dev/null </etc/shadow | grep -v ^0',
      ),
    ).toBe('');
  });

  test('caches last between tasks, and the rest of the home and of /tmp does not', async () => {
    const { sh, read, home } = await startSite({ user, files: { '.npm/theirs': SECRET } });
    await sh('echo 1 > ~/.cache/a; echo 2 > ~/.npm/b; echo 3 > ~/.npmrc; echo 4 > /tmp/d');
    expect(await sh('cat ~/.cache/a ~/.npm/* ~/.npmrc /tmp/d 2>/dev/null')).toBe('1\n2\n');
    expect([existsSync(join(home, '.cache')), read('.npm/theirs')]).toEqual([false, SECRET]);
  });
});

test('the network stays, and no socket of the machine does', async () => {
  const { sh, home, app } = await startSite();
  const { port } = (await listen({ host: '127.0.0.1', port: 0 })) as { port: number };
  expect(await sh(connectTo({ host: '127.0.0.1', port }))).toBe('reached');
  const paths = [join(home, 'agent.sock'), join(app, 'docker.sock')];
  if (canCloseAbstractSockets()) paths.push(`\0${home}`);
  for (const path of paths) await listen({ path });
  for (const path of [...paths, join(home, '.local/state/serverfs/bridge.sock')]) {
    expect(await sh(connectTo({ path }))).toMatch(/^E[A-Z]+\n$/);
  }
});

test('toolchains in the home folder work, without the credentials beside them', async () => {
  const { sh } = await startSite({
    files: {
      '.pyenv/shims/snake': '#!/bin/sh\nexec ~/.pyenv/versions/3/bin/snake',
      '.pyenv/versions/3/bin/snake': '#!/bin/sh\necho hiss',
      '.cargo/bin/crab': '#!/bin/sh\ncat ~/.rustup/toolchain',
      '.cargo/credentials.toml': SECRET,
      '.rustup/toolchain': 'stable\n',
      'tools/v1/bin/odd': '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"',
      'tools/v1/lib/data': 'odd data\n',
      '.local/share/keyrings/login': SECRET,
      '.npmrc': `registry=https://ada:${SECRET}@mirror.example.com/\n//mirror.example.com/:_authToken=${SECRET}\n`,
    },
    before: 'mkdir ~/.local/bin; ln -s ~/tools/v1/bin/odd ~/.local/bin',
    env: { PATH: '{home}/.pyenv/shims:{home}/.cargo/bin:{home}/.local/bin:{home}:/usr/bin:/bin' },
  });
  expect(await sh('snake; crab; bash -lc odd; cat ~/.npmrc')).toBe(
    'hiss\nstable\nodd data\nregistry=https://mirror.example.com/\n\n',
  );
  expect(await sh(`grep -rs ${SECRET} ~`)).toBe('');
});

test("a mirror's address loses its credentials, unless the owner passes it on", async () => {
  const mirror = `https://ada@example.com:${SECRET}@mirror.example.com/simple`;
  const { sh } = await startSite({
    files: { '.pip/pip.conf': `index-url = ${mirror}\n` },
    env: {
      PIP_INDEX_URL: mirror,
      GOPROXY: `${mirror},${mirror}`,
      UV_INDEX_URL: mirror,
      ALL_PROXY: 'http://ada:needed@127.0.0.1:1',
      SERVERFS_SANDBOX_ENV: 'UV_INDEX_URL',
    },
  });
  const bare = 'https://mirror.example.com/simple';
  expect(await sh('cat ~/.pip/pip.conf; printenv PIP_INDEX_URL GOPROXY UV_INDEX_URL')).toBe(
    `index-url = ${bare}\n${bare}\n${bare},${bare}\n${mirror}\n`,
  );
  expect(await sh('printenv ALL_PROXY')).toContain('ada:needed@');
});

test('a link that a task leaves on the PATH lets nothing in', async () => {
  const { sh } = await startSite({ env: { PATH: '{home}/app/bin:{home}/app/more:/usr/bin:/bin' } });
  await sh(
    'mkdir bin; ln -s ~/.ssh/id_ed25519 bin/key; ln -s ~/Documents more; ln -s ~/Documents .claude',
  );
  expect(await sh('cat bin/key more/* .claude/*')).not.toContain(SECRET);
});

test('the owner can let in paths and variables, and a failure names the setting', async () => {
  const needs = ['cat ~/Documents/tax.txt', 'mv .env x', 'sh -c \': "${DB_URL:?must be set}"\''];
  const env = { DB_URL: 'db' };
  const closed = await startSite({ env });
  const advice: string[] = [];
  for (const line of needs) advice.push((await closed.run(line)).warnings[0].message);
  expect(advice.map((text) => /SERVERFS_\w+/.exec(text)![0])).toEqual([
    'SERVERFS_SANDBOX_READ',
    'SERVERFS_SANDBOX_READ',
    'SERVERFS_SANDBOX_ENV',
  ]);

  const { sh, read } = await startSite({
    files: { 'out/a': '' },
    env: {
      ...env,
      SERVERFS_SANDBOX_READ: '~/Documents, .env',
      SERVERFS_SANDBOX_WRITE: '../out',
      SERVERFS_SANDBOX_ENV: 'DB_*',
    },
  });
  expect(await sh('cat .env ~/Documents/tax.txt; echo " $DB_URL"')).toBe(
    `KEY=${SECRET}\n${SECRET} db\n`,
  );
  await sh('echo x > .env; echo x > ~/Documents/tax.txt; echo x > ~/out/a');
  expect(['app/.env', 'Documents/tax.txt', 'out/a'].map(read)).toEqual([
    `KEY=${SECRET}\n`,
    SECRET,
    'x\n',
  ]);
});

test('an exempt command runs outside, as all do with the sandbox off, and list_workdirs says so', async () => {
  const exempt = await startSite({
    env: { SERVERFS_SANDBOX_EXEMPT_COMMANDS: 'Deploy' },
    args: ['--command', 'deploy=cat .env'],
  });
  expect((await exempt.call('run_command', { workdir: 'app', name: 'deploy' })).output).toContain(
    SECRET,
  );
  expect(await exempt.sh('cat .env')).not.toContain(SECRET);
  const [workdir] = (await exempt.call('list_workdirs')).workdirs;
  expect([workdir.sandbox, ...workdir.commands.map(({ sandbox }) => sandbox)]).toEqual([
    undefined,
    undefined,
    'off',
  ]);

  const off = await startSite({ env: { SERVERFS_SANDBOX: 'off', SERVERFS_BWRAP_BIN: '/none' } });
  expect(await off.sh('cat ~/Documents/tax.txt')).toBe(SECRET);
  expect((await off.call('list_workdirs')).workdirs[0].sandbox).toBe('off');
});

test("a server with the sandbox on does not use another's Bridge that has it off", async () => {
  const off = await startSite({ env: { SERVERFS_SANDBOX: 'off' } });
  await off.sh('true');
  const args = [off.app, join(off.home, 'other'), '--write', '--command', 'sh=sh -c ...'];
  const on = await startServer(args, { env: { HOME: off.home } });
  const refusal = await on.fail('run_command', { workdir: 'app', name: 'sh', args: ['true'] });
  expect(refusal.code).toBe('SANDBOX_UNAVAILABLE');
});

test.each([
  ['missing', undefined, /names no program/],
  [
    'forbidden',
    '#!/bin/sh\necho "bwrap: No permissions to create a new namespace" >&2; exit 1',
    /No permissions.*The owner can/,
  ],
])(
  'where bubblewrap is %s, work is refused with the remedy, and file tools go on',
  async (_, bwrap, remedy) => {
    const files = bwrap ? { bwrap } : undefined;
    const { fail, call, app } = await startSite({
      files,
      env: { SERVERFS_BWRAP_BIN: '{home}/bwrap' },
    });
    const refusal = await fail('run_command', { workdir: 'app', name: 'sh', args: ['touch ran'] });
    expect(refusal).toMatchObject({
      code: 'SANDBOX_UNAVAILABLE',
      text: expect.stringMatching(remedy),
    });
    expect(existsSync(join(app, 'ran'))).toBe(false);
    await call('create_text_file', { workdir: 'app', path: 'new', content: '' });
  },
);

test.each(['on', 'off'])(
  "with the sandbox %s, a command runs as in the owner's shell",
  async (SERVERFS_SANDBOX) => {
    const { run, call } = await startSite({
      env: { SERVERFS_SANDBOX },
      files: { 'app/src/Makefile': 'all:\n\t@echo $(PWD)/out; test -n "$(USER)"\n' },
      args: ['--command', 'make=make', '--command', 'input=readlink /proc/self/fd/0'],
    });
    const named = (name: string, path = '') => call('run_command', { workdir: 'app', name, path });
    expect(await named('make', 'src')).toMatchObject({
      output: '<workdir>/src/out\n',
      exit_code: 0,
    });
    expect((await named('input')).output).toBe('/dev/null\n');
    expect((await run('yes | head -1')).output).toBe('y\n');

    expect(await run('trap "kill -9 0" EXIT')).toMatchObject({
      status: 'failed',
      error_code: 'COMMAND_FAILED',
    });
    await call('create_text_file', { workdir: 'app', path: 'free', content: '' });
  },
);

test('a cancelled command is asked to end before it is killed', async () => {
  const { run, call, read } = await startSite();
  const { task_id } = await run('trap "echo tidy > left; exit" TERM; echo up; sleep 600 & wait', {
    wait_seconds: 0,
  });
  while (!(await call('get_agent_task', { task_id, wait_seconds: 0.05 })).output);
  await call('cancel_agent_task', { task_id });
  expect(read('app/left')).toBe('tidy\n');
});

test('a sandbox that cannot be made on disk fails its task with advice, and no path', async () => {
  const { run, outside, home } = await startSite();
  await run('true');
  outside('cd ~/.local/state/serverfs; rm -r sandbox; touch sandbox');
  const { error_code, error_message } = await run('true');
  expect(error_code).toBe('SANDBOX_UNAVAILABLE');
  expect(error_message).toMatch(/\(ENOTDIR\).*serverfs doctor/);
  expect(error_message).not.toContain(home);
});

test("git cleans a file with the user's own filter, and names a new branch as they do", async () => {
  const { sh } = await startSite({
    before: `git config --global filter.upper.clean 'tr a-z A-Z'
      git config --global init.defaultBranch trunk
      echo 'README filter=upper' > .gitattributes`,
  });
  const line = 'git init -q && git add README && git show :README && git branch --show-current';
  expect(await sh(line)).toBe('APP\ntrunk\n');
});
