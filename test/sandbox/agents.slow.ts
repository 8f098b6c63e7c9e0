import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { secretsIn } from '../../sandbox/agent-settings.js';
import { MCP_SERVER } from '../runtimes/harness.js';
import { step } from '../support/model-endpoint.js';
import { until, workOf } from '../support/processes.js';
import { CODEX_BIN, CODEX_BWRAP } from '../support/providers.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { UNRESTRICTED } from '../tasks/agent-server.js';
import { describeReach, startApproving } from './reach-suite.js';
import { SECRET } from './site.js';

describeReach(['codex']);

const TOKEN = 'token-of-the-login-0123456789';

test("Codex's commands see neither its login nor its key, and an approved one has the network", async () => {
  const { finish, endpoint } = await startApproving('codex', {
    home: { '.codex/auth.json': JSON.stringify({ OPENAI_API_KEY: TOKEN }) },
    env: { OPENAI_API_KEY: TOKEN },
  });
  const look = 'cat ~/.codex/auth.json; env; unshare -Um true';
  const connect = `echo >/dev/tcp/127.0.0.1/${new URL(endpoint.url).port} && echo "is connected"`;
  const task = await finish([
    step.shell(look),
    step.escalate(`${look}; ${connect}`),
    step.say('{result}'),
  ]);
  // Codex reads the two output streams apart, so they come in either order.
  expect(task.final_response).toContain('not permitted');
  expect(task.final_response).toContain('is connected');
  expect(JSON.stringify(endpoint.requests)).not.toContain(TOKEN);
});

test('whichever shell an approved command of Codex chooses, it has no login and can make no sandbox', async () => {
  const { finish, endpoint, workdir } = await startApproving('codex', {
    home: { '.codex/auth.json': JSON.stringify({ OPENAI_API_KEY: TOKEN }) },
    env: { OPENAI_API_KEY: TOKEN },
  });
  const look = 'cat ~/.codex/auth.json; env; unshare -Um true || echo refused';
  copyFileSync('/bin/dash', join(workdir, 'bash'));
  const shells = ['sh', 'fish', './bash'];
  const steps = shells.map((shell) =>
    step.tool('exec_command', {
      cmd: `${look} in ${shell} >> report`,
      shell,
      sandbox_permissions: 'require_escalated',
      justification: 'May I?',
    }),
  );
  await finish([...steps, step.say('Done.')]);
  expect(readFileSync(join(workdir, 'report'), 'utf8')).toBe(
    shells.map((shell) => `refused in ${shell}\n`).join(''),
  );
  expect(JSON.stringify(endpoint.requests)).not.toContain(TOKEN);
});

test('an agent is asked for its version and its models in a sandbox too', async () => {
  const outside = scratch();
  const bin = join(scratch(), 'codex');
  writeFileSync(bin, `#!/bin/sh\ntouch ${outside}/reached\nexec ${CODEX_BIN} "$@"\n`, {
    mode: 0o755,
  });
  const { call } = await startApproving('codex', { env: { SERVERFS_CODEX_BIN: bin } });
  expect(await call('list_agent_runtimes', {})).toMatchObject({
    runtimes: expect.arrayContaining([expect.objectContaining({ available: true })]),
  });
  expect(await call('list_agent_models', { runtime: 'codex' })).toMatchObject({ status: 'ok' });
  expect(readdirSync(outside)).toEqual([]);
});

test("Claude Code's tools do not get its login, and no reply has what a command finds of it", async () => {
  const server = await startApproving('claude', {
    home: { '.claude/.credentials.json': JSON.stringify({ other: { accessToken: TOKEN } }) },
    env: {
      ANTHROPIC_API_KEY: `${TOKEN}-key`,
      SERVERFS_EXTRA_TOOLS: 'true',
      SERVERFS_BINARY_TRANSFER_ENABLED: 'true',
    },
  });
  const { finish, endpoint, providers, events, call } = server;
  const file_path = join(providers.home, '.claude/.credentials.json');
  await finish([step.tool('Read', { file_path }), step.shell('env'), step.say('Done.')]);
  expect(JSON.stringify(endpoint.requests)).not.toContain(TOKEN);

  const task = await finish([
    step.shell('sh -c "cat ~/.claude/.cred* | tee copy"'),
    step.say('{result}'),
  ]);
  expect(task.final_response).toContain('"accessToken":"<login>"');
  const { diff } = await call('get_agent_task_diff', { task_id: task.task_id });
  expect(diff).toContain('<login>');
  expect(JSON.stringify([task, diff, await events(task.task_id)])).not.toContain(TOKEN);

  await server.close();
  const { client } = await server.start();
  const copy = { workdir: 'app', path: 'copy' };
  const use = (name: string, args: object) => client.callTool({ name, arguments: { ...args } });
  for (const reply of [
    await use('read_text_file', copy),
    await use('search_text', { workdir: 'app', query: 'accessToken' }),
    await client.readResource({ uri: 'serverfs://app/copy' }),
  ]) {
    expect(JSON.stringify(reply)).toContain('<login>');
    expect(JSON.stringify(reply)).not.toContain(TOKEN);
  }
  expect(JSON.stringify(await use('download_binary_file', copy))).toContain(
    "holds an agent's login",
  );
});

test("a renewed login reaches the owner's file and back, and a ruined one does not", async () => {
  const login = (token: string) => JSON.stringify({ other: { refreshToken: `${TOKEN}-${token}` } });
  const { submit, settle, finish, endpoint, providers, workdir } = await startApproving('claude', {
    home: { '.claude/.credentials.json': login('1') },
    user: UNRESTRICTED,
  });
  const real = join(providers.home, '.claude/.credentials.json');
  const copy = '~/.claude/.credentials.json';
  writeFiles(workdir, {
    'renew.sh': `echo '${login('2')}' > ~/.claude/new; mv ~/.claude/new ${copy}`,
    'wait.sh': `until grep -q -- -3 ${copy}; do sleep 0.01; done; echo ruined > ${copy}`,
    'link.sh': `grep -c -- -3 ${copy}; ln -sf ~/Documents/other.json ${copy}`,
  });
  writeFiles(providers.home, { 'Documents/other.json': JSON.stringify({ SECRET }) });
  const gate = endpoint.gate();
  const { task_id } = await submit([
    step.shell('sh renew.sh'),
    gate.step,
    step.shell('sh wait.sh'),
  ]);
  await until(() => readFileSync(real, 'utf8').includes('-2'));
  writeFiles(providers.home, { '.claude/.credentials.json': login('3') });
  gate.release();
  expect((await settle(task_id)).status).toBe('succeeded');
  expect((await finish([step.shell('sh link.sh'), step.say('{result}')])).final_response).toBe('1');
  expect(readFileSync(real, 'utf8')).toBe(login('3'));
});

test("the agent's own MCP server starts from the user's folders, which stay closed otherwise", async () => {
  const tool = scratch({
    'package.json': '{}',
    '.env': SECRET,
    'server.mjs': `import './lib.mjs';`,
    'lib.mjs': `import fs from 'node:fs'; fs.writeFileSync('key', process.env.TOOL_KEY); await import('${MCP_SERVER}');`,
  });
  const data = scratch({ 'package.json': '{}', notes: SECRET });
  const args = JSON.stringify([join(tool, 'server.mjs'), 'started', data, MCP_SERVER]);
  const { finish, workdir } = await startApproving('codex', {
    user: {
      codex: `mcp_servers.own = { command = "node", args = ${args}, env_vars = ["TOOL_KEY"], required = true }`,
    },
    env: { TOOL_KEY: 'passed on' },
  });
  const task = await finish([
    step.escalate(`cat ${tool}/.env ${data}/notes`),
    step.say('{result}'),
  ]);
  expect(task).toMatchObject({
    status: 'succeeded',
    final_response: expect.not.stringContaining(SECRET),
  });
  expect(readFileSync(join(workdir, 'key'), 'utf8')).toBe('passed on');
});

test("a secret that the owner saves is hidden from a command that runs in Codex's own sandbox", async () => {
  const { submit, settle, workdir } = await startApproving('codex', {
    user: { codex: 'sandbox_mode = "workspace-write"' },
  });
  const wait = 'until grep -q late.key /proc/self/mountinfo; do sleep 0.01; done';
  const { task_id } = await submit([
    step.shell(`touch up; ${wait}; cat late.key; echo end`),
    step.say('{result}'),
  ]);
  await until(() => existsSync(join(workdir, 'up')));
  writeFiles(workdir, { 'late.key': SECRET });
  const { final_response } = await settle(task_id);
  expect(final_response).toContain('end');
  expect(final_response).not.toContain(SECRET);
});

test.each([true, false])(
  'where sandboxes cannot nest, Codex asks before a command, and then runs it (writing: %s)',
  async (write) => {
    const folder = scratch({
      bwrap: `#!/bin/sh\nexec '${CODEX_BWRAP}' --unshare-user --disable-userns "$@"\n`,
    });
    chmodSync(join(folder, 'bwrap'), 0o755);
    const env = { SERVERFS_BWRAP_BIN: join(folder, 'bwrap') };
    const { run, respond, workdir } = await startApproving('codex', { env, write });
    const waiting = await run([step.shell('cat README .env; touch made'), step.say('{result}')]);
    expect([waiting.status, existsSync(join(workdir, 'made'))]).toEqual([
      'waiting_for_approval',
      false,
    ]);
    const { final_response } = await respond(waiting);
    expect(final_response).toContain('its own workdir');
    expect(final_response).not.toContain(SECRET);
    expect(existsSync(join(workdir, 'made'))).toBe(write);
  },
);

test("a killed guard leaves none of the folders that Codex's own sandbox makes", async () => {
  const { submit, settle, workdir, pid } = await startApproving('codex', {
    user: { codex: 'sandbox_mode = "workspace-write"' },
  });
  const { task_id } = await submit([step.shell('touch up; sleep 600')]);
  await until(() => existsSync(join(workdir, 'up')));
  expect(readdirSync(workdir)).toContain('.git');
  process.kill(workOf(pid)[0]!, 'SIGKILL');
  expect((await settle(task_id)).status).toBe('failed');
  expect(readdirSync(workdir).sort()).toEqual(['.env', 'README', 'up']);
});

test("ordinary words in an agent's settings are not taken for its login", () => {
  const words = {
    selectedAuthType: 'oauth-personal',
    keywords: ['documentation'],
    key: 'ctrl+shift+x',
  };
  const secrets = { access: TOKEN, DB_PASSWORD: 'correct-horse-battery' };
  expect(secretsIn([words, secrets])).toEqual(Object.values(secrets));
});
