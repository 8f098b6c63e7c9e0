import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectBridge } from '../../../bridge/socket/client.js';
import { bridgeSite, codexTask } from '../../support/bridge-site.js';
import { step } from '../../support/model-endpoint.js';

const modeOf = (path: string) => statSync(path).mode & 0o777;

test("a Bridge runs a task from the Python ServerFS's JSON config, with its group's modes", async () => {
  const { root, workdir, stateDir, env, run, startBridge } = await bridgeSite();
  const [socketDir, lockDir, config] = ['socket', 'locks', 'config.json'].map((name) =>
    join(root, name),
  ) as [string, string, string];
  const socketPath = join(socketDir, 'bridge.sock');
  const settings = {
    socket_path: socketPath,
    lock_dir: lockDir,
    state_dir: stateDir,
    allowed_peer_uid: process.geteuid!(),
    allowed_peer_gid: process.getegid!(),
    codex: { enabled: true, autostart: true, codex_bin: env.SERVERFS_CODEX_BIN },
    jev: { api_key: null },
    workdirs: [
      {
        slot: 3,
        alias: 'app',
        host_path: workdir,
        read_only: false,
        agent_mode: 'workspace-write',
        agent_runtimes: ['codex'],
      },
    ],
  };
  writeFileSync(config, JSON.stringify(settings));
  await startBridge(['--config', config]);
  const paths = [stateDir, join(stateDir, 'bridge.lock'), socketDir, socketPath];
  expect(paths.map(modeOf)).toEqual([0o700, 0o600, 0o750, 0o660]);

  const client = connectBridge({ socketPath, timeoutMs: 60_000 });
  const { task } = await client.call('task.submit', {
    ...codexTask(step.say('hi')),
    wait_seconds: 45,
  });
  expect(task).toMatchObject({ status: 'succeeded', final_response: 'hi', workdir_slot: 3 });
  for (const where of [
    ['--config', config],
    ['--state-dir', stateDir],
  ]) {
    expect((await run('tasks', 'list', ...where)).stdout).toContain('succeeded');
  }
});

test('a Bridge replaces the socket of a killed one, refuses a rival, and tidies up on SIGINT', async () => {
  const { args, socketPath, stateDir, client, run, startBridge } = await bridgeSite();
  const killed = await startBridge();
  killed.child.kill('SIGKILL');
  await killed.exited;
  expect(existsSync(socketPath)).toBe(true);

  const bridge = await startBridge();
  expect([modeOf(stateDir), modeOf(socketPath)]).toEqual([0o700, 0o600]);
  expect(await run('bridge', ...args)).toMatchObject({
    code: 1,
    lines: [expect.stringMatching(`SOCKET_PATH_IN_USE: .*process ${bridge.pid} .*--state-dir`)],
  });
  expect(await client.call('bridge.inspect', {})).toMatchObject({ pid: bridge.pid });

  bridge.child.kill('SIGINT');
  expect(await bridge.exited).toEqual({ code: 0, signal: null });
  expect(existsSync(socketPath)).toBe(false);
});

test('a Bridge set up from a .env turns away other users, and keeps secrets out of its record', async () => {
  const { root, workdir, stateDir, run, startBridge } = await bridgeSite();
  const envFile = join(root, '.env');
  const variables = [
    'WORKDIR_01_ALIAS=app',
    `WORKDIR_01_PATH=${workdir}`,
    'SERVERFS_AGENT_BRIDGE_STATE_DIR=state',
    `SERVERFS_AGENT_BRIDGE_HOST_SOCKET_DIR=${'deep/'.repeat(30)}socket`,
    `SERVERFS_AGENT_PEER_UID=${process.geteuid!() + 1}`,
    'ANTHROPIC_AUTH_TOKEN=a-secret',
  ];
  writeFileSync(envFile, `\uFEFF${variables.join('\r\n')}`);
  await startBridge(['--env-file', envFile]);
  expect(await run('tasks', 'list', '--env-file', envFile)).toMatchObject({
    code: 1,
    lines: [expect.stringContaining('PEER_NOT_AUTHORIZED')],
  });
  expect(readFileSync(join(stateDir, 'bridge.lock'), 'utf8')).not.toContain('a-secret');
});

test('a foreign listener on the socket stops the Bridge before it opens the database', async () => {
  const { args, stateDir, socketPath, run } = await bridgeSite();
  mkdirSync(stateDir);
  const foreign = createServer();
  await once(foreign.listen(socketPath), 'listening');
  onTestFinished(() => void foreign.close());

  expect(await run('bridge', ...args)).toMatchObject({
    code: 1,
    lines: [expect.stringContaining('SOCKET_PATH_IN_USE')],
  });
  expect(existsSync(join(stateDir, 'state.sqlite3'))).toBe(false);
});

test('a Bridge that was told of no workdir says how to name one', async () => {
  const { run } = await bridgeSite();
  expect(await run('bridge')).toMatchObject({
    code: 2,
    lines: [expect.stringContaining('--env-file')],
  });
});
