import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { isOwnersPassword } from '../../oauth/password.js';
import { readEnvironment } from '../../settings/environment.js';
import { connectOverHttp, toolCaller } from '../support/mcp-client.js';
import { createProviders } from '../support/providers.js';
import { scratch } from '../support/scratch.js';
import { MAIN } from '../support/server-process.js';
import { runServerFs, startServerFs } from '../support/start-server.js';

function newUser() {
  const HOME = scratch({
    'my app/a.txt': 'hello',
    'docs/b.txt': '',
    'bin/.keep': '',
    key: 'sk-1\r\n',
  });
  symlinkSync(process.execPath, join(HOME, 'bin/node'));
  symlinkSync(
    createProviders(scratch(), { url: 'http://127.0.0.1:9' }).env.SERVERFS_CODEX_BIN,
    join(HOME, 'bin/codex'),
  );
  const env = { HOME, PATH: `${HOME}/bin:/usr/bin:/bin` };
  const envFile = join(HOME, '.config/serverfs/settings.env');
  const units = join(HOME, '.config/systemd/user');
  return {
    HOME,
    env,
    envFile,
    units,
    settings: () => readEnvironment(envFile, {}),
    init: (...args: string[]) => runServerFs(['init', ...args], { env }),
  };
}

/** Runs `serverfs init` in a real terminal, and types each answer once its question is shown. */
async function converse(env: object, dialogue: [question: string, answer: string][]) {
  const child = spawn('script', ['-qec', `node '${MAIN}' init`, '/dev/null'], { env: { ...env } });
  onTestFinished(() => void child.kill());
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  const closed = once(child, 'close');
  let seen = 0;
  for (const [question, answer] of dialogue) {
    const prompt = new RegExp(`${question}[^]*?(> |: $)`);
    while (!prompt.test(screen.slice(seen))) {
      await Promise.race([once(child.stdout, 'data'), closed]);
      if (child.exitCode !== null) throw new Error(`It never asked "${question}":\n${screen}`);
    }
    seen = screen.length;
    child.stdin.write(`${answer}\r`);
  }
  const [code] = await closed;
  return { code, screen };
}

const keepPowers = ['change and delete', 'dotfiles', 'git history', 'download', 'Add move'].map(
  (question): [string, string] => [question, ''],
);

test('in a terminal it sets up the tunnel, and a second run offers the same answers', async () => {
  const { env, envFile, units, settings } = newUser();
  const first = await converse(env, [
    ['Which folders', '~/missing'],
    ['does not exist', "'~/my app', notes=~/docs"],
    ['change and delete', 'Y'],
    ['dotfiles', ''],
    ['git history', 'maybe'],
    ['Answer yes or no', 'yes'],
    ['download', 'y'],
    ['Add move', ''],
    ['Add a command', "test=sh -c 'npm test'"],
    ['So far: test', ''],
    ['Found here: codex', 'codex'],
    ['Who approves', 'owner'],
    ['ntfy', ''],
    ['How will the chat connect', ''],
    ['Which port', '8123'],
    ["tunnel's id", 'tunnel_1'],
    ['runtime API key', 'sk-secret'],
  ]);
  expect(first).toMatchObject({ code: 0, screen: expect.stringContaining('No fault found') });
  expect(first.screen).not.toContain('sk-secret');
  expect(statSync(envFile).mode & 0o777).toBe(0o600);
  expect(settings()).toMatchObject({
    WORKDIR_01_PATH: `${env.HOME}/my app`,
    WORKDIR_02_ALIAS: 'notes',
    SERVERFS_COMMAND_TEST: "sh -c 'npm test'",
    SERVERFS_EXTRA_TOOLS: 'true',
    SERVERFS_MAX_BINARY_TRANSFER_BYTES: '7340032',
    CONTROL_PLANE_API_KEY: 'sk-secret',
    MCP_SERVER_URL: 'http://127.0.0.1:8123/mcp',
  });

  const paths = readdirSync(units).map((name) => join(units, name));
  expect(paths).toHaveLength(4);
  const verify = ['verify', '--user', '--man=no', ...paths];
  const verified = execFileSync('sh', ['-c', 'systemd-analyze "$@" 2>&1', 'sh', ...verify], {
    env: { ...env, XDG_RUNTIME_DIR: scratch() },
  });
  expect(String(verified)).toBe('');

  const questions = [
    'Add a command',
    'Which agents',
    'Who approves',
    'ntfy',
    'How will',
    'Which port',
  ];
  const second = await converse(env, [
    ['Which folders', ''],
    ...keepPowers,
    ...[...questions, "tunnel's id", 'runtime API key'].map((asked): [string, string] => [
      asked,
      '',
    ]),
  ]);
  expect(second).toMatchObject({ code: 0, screen: expect.stringContaining('already say this') });
  expect(second.screen).not.toContain('sk-secret');
});

test("for a public address it asks for the owner's password, and asks before it changes a file", async () => {
  const { env, init, HOME, settings } = newUser();
  await init('~/docs', '--connect', 'local');
  const { code, screen } = await converse(env, [
    ['Which folders', ''],
    ...keepPowers,
    ['Which agents', ''],
    ['How will', 'public'],
    ['Which port', ''],
    ['public address', 'https://files.example.com'],
    ['settings.env exists', 'yes'],
    ['New password', 'a long enough password'],
    ['same again', 'a long enough password'],
  ]);
  expect([code, screen]).toEqual([0, expect.stringContaining('https://files.example.com/mcp')]);
  expect(settings().SERVERFS_PUBLIC_URL).toBe('https://files.example.com');
  const stateDir = join(HOME, '.local/state/serverfs');
  expect(await isOwnersPassword(stateDir, 'a long enough password')).toBe(true);
});

test("the units' commands give the tunnel's key every tool that was asked for", async () => {
  const { init, env, envFile, settings } = newUser();
  const tunnel = ['--tunnel-id', 't', '--tunnel-key-file', 'key'];
  expect((await init('app=~/my app', '--write', '--agents', 'codex', ...tunnel)).code).toBe(0);
  await startServerFs(['bridge', '--env-file', envFile], { env }).waitForLog('bridge_listening');
  const server = startServerFs(['serve', '--http', '0', '--env-file', envFile], { env });
  const key = settings().MCP_EXTRA_HEADERS!.replace('Authorization: Bearer ', '');
  const client = await connectOverHttp(String((await server.waitForLog('startup')).url), key);
  onTestFinished(() => client.close());
  expect(await toolCaller(client).call('list_agent_tasks')).toMatchObject({ tasks: [] });
});

test("the local client's config works as it is printed", async () => {
  const { init, HOME } = newUser();
  const { stdout } = await init('app=~/my app', '--agents', 'codex', '--connect', 'local');
  const { serverfs } = JSON.parse(/\{[^]*\}/.exec(stdout)![0]).mcpServers;
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ ...serverfs, env: { ...serverfs.env, HOME }, stderr: 'ignore' }),
  );
  const { call } = toolCaller(client);
  expect((await call('read_text_file', { workdir: 'app', path: 'a.txt' })).content).toBe('hello');
  expect((await call('list_agent_runtimes')).runtimes).toMatchObject([{ available: true }]);
});

test('a later run changes nothing unasked, and keeps what was edited by hand', async () => {
  const { init, envFile, settings, HOME } = newUser();
  await init('~/my app', '~/docs', '--connect', 'local');
  appendFileSync(
    envFile,
    '# Mine\r\nWORKDIR_01_ALLOW_HIDDEN=true\r\nWORKDIR_02_EXTRA_DENY_GLOBS=*.key\r\n',
  );
  const edited = readFileSync(envFile, 'utf8');

  expect(await init('--git')).toMatchObject({
    code: 2,
    lines: [expect.stringContaining('--force')],
  });
  expect(readFileSync(envFile, 'utf8')).toBe(edited);

  expect((await init('~/docs', '~/bin', '--git', '--force')).code).toBe(0);
  expect(readFileSync(envFile, 'utf8')).toContain('# Mine');
  expect(settings()).toEqual({
    WORKDIR_01_ALIAS: 'bin',
    WORKDIR_01_PATH: join(HOME, 'bin'),
    WORKDIR_01_READ_ONLY: 'true',
    WORKDIR_02_ALIAS: 'docs',
    WORKDIR_02_PATH: join(HOME, 'docs'),
    WORKDIR_02_READ_ONLY: 'true',
    WORKDIR_02_EXTRA_DENY_GLOBS: '*.key',
    SERVERFS_EXTRA_TOOLS: 'true',
    SERVERFS_GIT: 'true',
  });
});

test('a folder that was moved keeps its slot and its settings', async () => {
  const { init, envFile, settings, HOME } = newUser();
  await init('~/my app', '~/docs', '--write', '--connect', 'local');
  appendFileSync(envFile, 'WORKDIR_02_READ_ONLY=true\nWORKDIR_02_EXTRA_DENY_GLOBS=diary\n');
  const edited = settings();
  renameSync(join(HOME, 'docs'), join(HOME, 'moved'));

  const { stdout } = await init('docs=~/moved', '~/my app', '--force');
  expect(stdout).toContain(`:\n- serve docs (${HOME}/moved), read-only\n\n`);
  expect(settings()).toEqual({ ...edited, WORKDIR_02_PATH: join(HOME, 'moved') });

  const split = await init('docs=~/bin', 'old=~/moved', '--force');
  expect(split.stdout).toContain(`- serve docs (${HOME}/bin), writable`);
  expect(settings()).toMatchObject({ WORKDIR_02_ALIAS: 'old', WORKDIR_02_READ_ONLY: 'true' });
});

test('it names the folders and the edits that would go, before it asks', async () => {
  const { init, envFile, HOME } = newUser();
  await init('~/my app', '~/docs', '--connect', 'local');
  appendFileSync(envFile, 'WORKDIR_02_EXTRA_DENY_GLOBS=diary\nSERVERFS_GIT=false\n');
  const { code, stdout } = await init('~/my app', '--write', '--git');
  expect(code).toBe(2);
  expect(stdout.trim().split('\n- ')).toEqual([
    'The new settings:',
    `stop serving docs (${HOME}/docs)`,
    `serve my-app (${HOME}/my app), writable`,
    'remove your setting WORKDIR_02_EXTRA_DENY_GLOBS',
    'replace your setting SERVERFS_GIT',
  ]);
});

test('approval by the owner stays until the user changes it', async () => {
  const { init, settings } = newUser();
  const approverAfter = async (...args: string[]) => {
    expect((await init(...args, '--force')).code).toBe(0);
    return settings().SERVERFS_AGENT_APPROVALS;
  };
  expect(await approverAfter('~/docs', '--connect', 'local', '--approvals', 'owner')).toBe('owner');
  for (const agents of ['codex', 'none', 'codex']) {
    expect(await approverAfter('--agents', agents)).toBe('owner');
  }
  expect(await approverAfter('--approvals', 'chat')).toBe('chat');
});

test('a flag that does not go with the earlier connection is refused', async () => {
  const { init } = newUser();
  await init('~/docs', '--connect', 'local');
  expect(await init('--public-url', 'https://files.example.com', '--force')).toMatchObject({
    code: 2,
    lines: [expect.stringContaining('--public-url needs --connect public')],
  });
});

test.each([
  [[], 'at least one folder'],
  [['~/docs'], '--tunnel-id'],
  [['~/docs', '--command', 'test=make'], '--write'],
  [['~/docs', '--connect', 'local', '--port', '9000'], '--port needs --connect tunnel or public'],
  [['~/docs', '--password-file', 'key'], '--password-file needs --connect public'],
  [['~/docs', '--connect', 'public', '--tunnel-id', 't'], '--tunnel-id needs --connect tunnel'],
  [['~/docs', '--connect', 'local', '--tunnel-key-file', 'key'], '--tunnel-key-file needs'],
])('with no terminal, %j is refused and nothing is written', async (args, cause) => {
  const { init, HOME } = newUser();
  expect(await init(...args)).toMatchObject({ code: 2, lines: [expect.stringContaining(cause)] });
  expect(readdirSync(HOME)).not.toContain('.config');
});
