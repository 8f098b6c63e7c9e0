import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { isOwnersPassword } from '../../oauth/password.js';
import { readBridgeSettings } from '../../settings/read-bridge-settings.js';
import { freePort } from '../oauth/support/site.js';
import { listenOnLoopback } from '../support/listen.js';
import { connectOverHttp, toolCaller } from '../support/mcp-client.js';
import { newUser, TUNNEL_ID, tunnelFlags } from '../support/new-user.js';
import { writeFiles } from '../support/scratch.js';
import { MAIN } from '../support/server-process.js';
import { startServerFs } from '../support/start-server.js';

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

const keep = (...questions: string[]) => questions.map((each): [string, string] => [each, '']);
const keepPowers = keep('change and delete', 'dotfiles', 'download');

const powersIn = (envFile: string, HOME: string) =>
  readBridgeSettings({ envFile }, { HOME }).bridge.workdirs.map((workdir) => ({
    ...workdir,
    commands: [...workdir.commands.keys()],
  }));

test('in a terminal it asks folder by folder and again after a slip, and then offers the same answers', async () => {
  const { env, envFile, HOME, settings } = newUser();
  const [taken, port] = [await listenOnLoopback(createServer()), await freePort()];
  const first = await converse(env, [
    ['Which folders', '~/missing'],
    ['does not exist', "'~/my app', notes=~/docs"],
    ['Found here: codex', 'codex'],
    ['In my-app: let the chat change', 'Y'],
    ['dotfiles', 'maybe'],
    ['Answer yes or no', 'yes'],
    ...keep('download', 'let the agents', 'run `npm test`'),
    ['So far: test', `lint=sh -c 'echo "a"'`],
    ['both kinds of quote', "lint=sh -c 'echo a'"],
    ['So far: test, lint', ''],
    ['In notes: let the chat change', 'y'],
    ['dotfiles', ''],
    ['download', 'y'],
    ...keep('let the agents', 'So far: none', 'git history', 'Add move', 'How will'),
    ["tunnel's id", 'my-tunnel'],
    ['whole id', TUNNEL_ID],
    ['runtime API key', 'sk-secret'],
    ['Which port', String(taken)],
    ['is in use', String(port)],
    ...keep('on a card', 'Who approves', 'ntfy'),
    ['In my-app: let the chat start unattended', 'yes'],
  ]);
  expect(first).toMatchObject({ code: 0, screen: expect.stringMatching(/ok +sandbox /) });
  expect(first.screen).not.toMatch(/sk-secret|No fault found/);
  expect(statSync(envFile).mode & 0o777).toBe(0o600);
  expect(powersIn(envFile, HOME)).toMatchObject([
    {
      root: `${HOME}/my app`,
      agentMode: 'workspace-write',
      commands: ['test', 'lint'],
      filters: { allow_hidden: true },
      allowsUnattended: true,
    },
    { alias: 'notes', agentMode: 'disabled', commands: [], filters: { allow_hidden: false } },
  ]);
  expect(settings()).toMatchObject({
    SERVERFS_AGENT_APPROVALS: 'owner',
    SERVERFS_CARDS_AS_OWNER: 'true',
    SERVERFS_MAX_BINARY_TRANSFER_BYTES: '7340032',
    CONTROL_PLANE_API_KEY: 'sk-secret',
    MCP_SERVER_URL: `http://127.0.0.1:${port}/mcp`,
  });

  const folder = [...keepPowers, ...keep('let the agents', 'add a command')];
  const second = await converse(env, [
    ...keep('Which folders', 'Which agents'),
    ...folder,
    ...folder,
    ...keep('git history', 'Add move', 'How will', "tunnel's id", 'runtime API key', 'Which port'),
    ...keep('on a card', 'Who approves', 'ntfy', 'unattended'),
  ]);
  expect(second).toMatchObject({ code: 0, screen: expect.stringContaining('already say this') });
  expect(second.screen).not.toContain('sk-secret');
});

test("for a public address it asks for the owner's password until one is good", async () => {
  const { env, init, HOME, settings } = newUser();
  await init('~/docs', '--connect', 'local');
  const { code, screen } = await converse(env, [
    ...keep('Which folders', 'Which agents'),
    ...keepPowers,
    ...keep('git history', 'Add move'),
    ['How will', 'public'],
    ['public address', 'https://files.example.com'],
    ['Which port', String(await freePort())],
    ['settings.env exists', 'yes'],
    ['New password', 'a long enough password'],
    ['same again', 'a long enough pasword'],
    ['differ', 'short'],
    ['same again', 'short'],
    ['must have 12', 'a long enough password'],
    ['same again', 'a long enough password'],
  ]);
  expect([code, screen]).toEqual([0, expect.stringContaining('https://files.example.com/mcp')]);
  expect(screen).not.toContain('long enough');
  expect(settings().SERVERFS_PUBLIC_URL).toBe('https://files.example.com');
  const stateDir = join(HOME, '.local/state/serverfs');
  expect(await isOwnersPassword(stateDir, 'a long enough password')).toBe(true);
});

test('with a public address the owner approves, until they choose otherwise', async () => {
  const { init, settings } = newUser();
  const site = ['--public-url', 'https://files.example.com', '--port', String(await freePort())];
  await init('~/docs', '--agents', 'codex', '--connect', 'public', ...site);
  expect(settings().SERVERFS_AGENT_APPROVALS).toBe('owner');
  await init('--approvals', 'chat', '--force');
  await init('--git', '--force');
  expect(settings().SERVERFS_AGENT_APPROVALS).toBe('chat');
});

test('a missing tunnel client is a fault', async () => {
  const { init, HOME } = newUser();
  rmSync(join(HOME, 'bin/tunnel-client'));
  expect(await init('~/docs', ...(await tunnelFlags()))).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/FAIL +tunnel client +tunnel-client is not installed/),
  });
});

test('a settings file of its own is found by the other commands, and by a later run', async () => {
  const { init, run, HOME } = newUser();
  await init('~/docs', '--connect', 'local', '--agents', 'codex', '--env-file', 'mine.env');
  expect((await run('doctor')).stdout).toMatch(/workdir docs[^]*No fault found/);
  expect((await init('--git', '--force')).stdout).toContain(`Wrote ${HOME}/mine.env`);
});

test('the global powers that 0.9.0 wrote stay as they are, and reach no new folder', async () => {
  const { init, envFile, HOME } = newUser();
  const text = [
    'WORKDIR_01_ALIAS=docs',
    `WORKDIR_01_PATH=${HOME}/docs`,
    'WORKDIR_01_READ_ONLY=false',
    'SERVERFS_COMMAND_TEST=make',
    'SERVERFS_AGENT_BRIDGE_ENABLED=true',
    'SERVERFS_AGENT_MODE=workspace-write',
    'SERVERFS_AGENT_RUNTIMES=codex',
    'SERVERFS_AGENT_APPROVALS=chat\n',
  ].join('\n');
  writeFiles(HOME, { '.config/serverfs/settings.env': text });
  expect((await init()).stdout).toContain('already say this');
  expect((await init('~/docs', '~/my app', '--write', '--force')).code).toBe(0);
  expect(powersIn(envFile, HOME)).toMatchObject([
    { agentMode: 'workspace-write', commands: ['test'] },
    { agentMode: 'disabled', commands: [] },
  ]);
});

test("the units' commands give the tunnel's key every tool that was asked for", async () => {
  const { init, env, envFile, settings } = newUser();
  const tunnel = await tunnelFlags();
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
  await init('app=~/my app', '--agents', 'codex', '--connect', 'local');
  const { stdout } = await init('app=~/my app', '~/docs', '--force');
  const { serverfs } = JSON.parse(/\{[^]*\}/.exec(stdout)![0]).mcpServers;
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ ...serverfs, env: { ...serverfs.env, HOME }, stderr: 'ignore' }),
  );
  const { call } = toolCaller(client);
  expect((await call('read_text_file', { workdir: 'app', path: 'a.txt' })).content).toBe('hello');
  expect((await call('list_agent_runtimes')).runtimes).toMatchObject([{ available: true }]);
  const task = { runtime: 'codex', workdir: 'docs', prompt: 'Read.' };
  expect(await client.callTool({ name: 'submit_agent_task', arguments: task })).toMatchObject({
    isError: true,
  });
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
  expect(split.stdout).toContain(`- serve docs (${HOME}/bin), read-only`);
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
  [['~/docs', '--tunnel-id', 'my-tunnel'], 'whole id'],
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
