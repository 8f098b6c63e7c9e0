import { chmodSync, existsSync, readdirSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../history/limits.js';
import { bridgeSite } from '../../support/bridge-site.js';
import { leaveMarker } from '../../support/leave-marker.js';
import { writeFiles } from '../../support/scratch.js';
import { runServerFs } from '../../support/start-server.js';

async function doctor(args: string[], env: Record<string, string>) {
  const { code, stdout } = await runServerFs(['doctor', ...args, '--json'], { env });
  const { ok, checks } = JSON.parse(stdout);
  expect([code, ok]).toEqual(ok ? [0, true] : [1, false]);
  const entries = checks.map((finding: { check: string }) => [finding.check, finding]);
  return { ok, ...Object.fromEntries(entries) };
}

const failed = (detail: string, remedy: string) => ({
  status: 'fail',
  detail: expect.stringContaining(detail),
  remedy: expect.stringContaining(remedy),
});

const snapshot = (folder: string) =>
  ['.', ...readdirSync(folder, { recursive: true, encoding: 'utf8' })].map((name) => [
    name,
    statSync(join(folder, name)).ctimeMs,
  ]);

test('a sound set-up passes before the first start, which the doctor does not make', async () => {
  const { args, run, stateDir } = await bridgeSite();
  const { code, stdout } = await run('doctor', ...args, '--git', '--cards');
  expect(code).toBe(0);
  for (const check of [
    'settings',
    'workdir app',
    'subreaper',
    'ripgrep',
    'sqlite',
    'socket',
    'lock app',
  ]) {
    expect(stdout).toMatch(new RegExp(`^ok +${check} `, 'm'));
  }
  expect(stdout).toMatch(
    /^ok +codex +\d+\.\d+\.\d+\nok +undo in app +whole\n\nNo fault found\.\n$/m,
  );
  expect(existsSync(stateDir)).toBe(false);
});

test('a running Bridge is asked, a busy workdir is no fault, and a stopped one is left as it was', async () => {
  const { root, args, env, stateDir, endpoint, submit, startBridge } = await bridgeSite();
  const bridge = await startBridge();
  const gate = endpoint.gate();
  await submit(gate.step);
  await gate.reached;
  expect(await doctor(args, { ...env, SERVERFS_CODEX_BIN: '/missing' })).toMatchObject({
    ok: true,
    bridge: { detail: expect.stringContaining('answers') },
    'lock app': { detail: 'held by a running task' },
    codex: { status: 'ok' },
  });
  expect(await doctor([join(root, 'other'), ...args.slice(1)], env)).toMatchObject({
    bridge: failed('other workdirs', '--state-dir'),
  });
  expect(await doctor([...args, '--extras', '--agents', 'codex,claude'], env)).toMatchObject({
    bridge: {
      status: 'warn',
      detail: expect.stringMatching(/allows agents less in app and makes no private copies/),
    },
  });

  await bridge.stop();
  const before = snapshot(stateDir);
  expect(await doctor(args, env)).toMatchObject({
    ok: true,
    sqlite: { detail: expect.stringContaining('is sound') },
  });
  expect(snapshot(stateDir)).toEqual(before);
});

test('one run names every fault, each with its remedy', async () => {
  const { args, env, stateDir, workdir } = await bridgeSite();
  writeFiles(stateDir, {
    'state.sqlite3': 'not a database, and long enough to be read as one',
    'bridge.sock': '',
  });
  leaveMarker(stateDir, { alias: 'app', root: workdir });
  expect(await doctor(args, { ...env, SERVERFS_CODEX_BIN: '/missing' })).toMatchObject({
    ok: false,
    sqlite: failed(join(stateDir, 'state.sqlite3'), 'backup'),
    socket: failed('not a socket', 'Remove it'),
    'lock app': failed('blocked', 'serverfs recover app'),
    codex: failed('Codex', 'SERVERFS_CODEX_BIN'),
  });
});

test('a bad setting is a finding, and the checks that need no settings still run', async () => {
  const { workdir, env } = await bridgeSite();
  expect(await doctor([workdir], { ...env, SERVERFS_MAX_LIST_ENTRIES: 'many' })).toMatchObject({
    settings: failed('SERVERFS_MAX_LIST_ENTRIES', ''),
    ripgrep: { status: 'ok' },
  });
});

test("with file ingress on, the sidecar's settings are checked too", async () => {
  const { workdir, env } = await bridgeSite();
  const ingress = {
    SERVERFS_FILE_INGRESS_ENABLED: 'true',
    SERVERFS_FILE_INGRESS_ALLOWED_HOSTS: '*',
  };
  expect(await doctor([workdir], { ...env, ...ingress })).toMatchObject({
    settings: failed('SERVERFS_FILE_INGRESS_ALLOWED_HOSTS', ''),
  });
});

test("a Compose .env is checked for the container's user, and its server needs the Bridge", async () => {
  const { root, workdir, env } = await bridgeSite();
  const envFile = join(root, '.env');
  const variables = [
    'WORKDIR_01_ALIAS=app',
    'WORKDIR_01_PATH=app',
    'WORKDIR_01_READ_ONLY=false',
    'SERVERFS_AGENT_MODE=workspace-write',
    'SERVERFS_AGENT_RUNTIMES=codex',
    'SERVERFS_AGENT_BRIDGE_HOST_SOCKET_DIR=socket',
    `SERVERFS_UID=${process.geteuid!() + 1}`,
  ];
  writeFileSync(envFile, variables.join('\n'));
  chmodSync(workdir, 0o755);
  expect(await doctor(['--env-file', envFile], env)).toMatchObject({
    ok: true,
    'workdir app': { status: 'warn', remedy: expect.stringContaining('SERVERFS_UID') },
    bridge: { status: 'warn' },
    codex: { status: 'ok' },
  });
  const asServer = { ...env, SERVERFS_AGENT_BRIDGE_ENABLED: 'true' };
  expect(await doctor(['--env-file', envFile], asServer)).toMatchObject({
    bridge: failed(join(root, 'socket/bridge.sock'), 'serverfs bridge'),
  });
});

const leftOut = { status: 'warn', detail: expect.stringContaining('leaves out 1 path') };

function addLargeFile(workdir: string) {
  writeFiles(workdir, { large: '' });
  truncateSync(join(workdir, 'large'), LIMITS.maxBytes + 1);
}

test('it says how much undo would cover, before any task has run', async () => {
  const { workdir, args, env, stateDir } = await bridgeSite();
  expect(await doctor(args, env)).toMatchObject({
    'undo in app': { status: 'ok', detail: 'whole' },
  });
  addLargeFile(workdir);
  expect(await doctor([...args, '--extras'], env)).toMatchObject({ 'undo in app': leftOut });
  expect(existsSync(stateDir)).toBe(false);
});

test('undo is checked for a Bridge that runs apart', async () => {
  const { workdir, stateDir, socketPath, startBridge } = await bridgeSite();
  addLargeFile(workdir);
  const asServer = (folder: string) =>
    doctor([workdir, '--write', '--extras', '--state-dir', folder], {
      SERVERFS_AGENT_BRIDGE_ENABLED: 'true',
      SERVERFS_AGENT_BRIDGE_SOCKET: socketPath,
      SERVERFS_AGENT_MODE: 'workspace-write',
      SERVERFS_AGENT_RUNTIMES: 'codex',
    });

  await startBridge();
  expect(await asServer(stateDir)).toMatchObject({ ok: true, 'undo in app': leftOut });
});

test('a port that asks for no key is said to be open to tasks', async () => {
  const { root, env } = await bridgeSite();
  const args = [join(root, 'app'), '--agents', 'codex', '--http', '0'];
  expect((await doctor([...args, '--no-auth'], env))['open port']).toMatchObject({
    status: 'warn',
  });
  expect(await doctor(args, env)).not.toHaveProperty('open port');
});
