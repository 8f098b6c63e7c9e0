import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { publishMarkers } from '../../leases/blocked.js';
import { lockFolder } from '../../leases/folder-lock.js';
import { acquireLease, withSharedLease } from '../../leases/lease.js';
import { prepareMarkers } from '../../leases/marker.js';
import { workspaceOf } from '../../leases/workspace.js';
import { createProcessScope } from '../../linux/guard/process-scope.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { bridgeSite } from '../support/bridge-site.js';
import { memoryLog } from '../support/memory-log.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';

const TASK = { task_id: 'agt_00f1e2d3c4b5ffffffffffff', runtime: 'codex' };
const FOLDERS = ['src', 'src/a', 'src/a/deep', 'src/ab'];

const createTree = () => scratch(Object.fromEntries(FOLDERS.map((path) => [`${path}/file`, ''])));

/** The leases of a server with a state folder of its own. */
function createServer(...roots: string[]) {
  const stateDir = scratch();
  prepareMarkers(stateDir);
  const workdirs = roots.map(
    (root, index) => ({ slot: index + 1, alias: `w${index + 1}`, root }) as AgentWorkdir,
  );
  const settings = { stateDir, workdirs };
  function lease() {
    const taken = workspaceOf(settings, workdirs[0]!).acquireLease(TASK.task_id);
    onTestFinished(() => taken.release());
    return taken;
  }
  return { settings, stateDir, workdirs, lease };
}

/** A file tool's write on a server that has no Bridge. */
const write = (root: string, work = async () => {}) =>
  withSharedLease('/nonexistent', { alias: 'files', root }, work).then(
    () => 'written',
    (error) => `${error.code}: ${error.message}`,
  );

test.for([
  ['src', FOLDERS],
  ['src/a', ['src', 'src/a', 'src/a/deep']],
  ['src/ab', ['src', 'src/ab']],
] as const)("a task in %s keeps other servers' tasks and tools out of %j", async ([at, busy]) => {
  const tree = createTree();
  const held = createServer(join(tree, at)).lease();
  for (const folder of FOLDERS) {
    const submit = () => createServer(join(tree, folder)).lease().release();
    const isBusy = (busy as readonly string[]).includes(folder);
    if (isBusy) expect(submit).toThrow(`task ${TASK.task_id} is changing`);
    else submit();
    expect(await write(join(tree, folder))).toMatch(
      isBusy ? /^WORKDIR_BUSY: task agt_/ : 'written',
    );
  }
  held.release();
  for (const folder of FOLDERS) expect(await write(join(tree, folder))).toBe('written');
});

test("file tools of two servers write side by side, and keep a third's task out", async () => {
  const tree = createTree();
  const outcome = await write(join(tree, 'src'), async () => {
    expect(await write(join(tree, 'src/a'))).toBe('written');
    expect(createServer(join(tree, 'src/a')).lease).toThrow('another writer');
  });
  expect(outcome).toBe('written');
});

test('two servers that share a Bridge both write, and neither does while it runs a task', async () => {
  const { workdir, args, env, endpoint, submit } = await bridgeSite();
  const servers = [await startServer(args, { env }), await startServer(args, { env })];
  const file = (path: string) => ({ workdir: 'app', path, content: '' });
  await Promise.all(
    servers.flatMap((server, at) =>
      Array.from({ length: 50 }, (_, n) => server.call('create_text_file', file(`new-${at}-${n}`))),
    ),
  );
  expect(readdirSync(workdir).filter((name) => name.startsWith('new-'))).toHaveLength(100);

  const gate = endpoint.gate();
  await submit(gate.step);
  await gate.reached;
  for (const server of servers) {
    const { text } = await server.fail('create_text_file', file('late'));
    expect(text).toMatch(/WORKDIR_BUSY: task agt_\w+ is changing app/);
  }
});

test('the lock follows the folder to another path', async () => {
  const tree = createTree();
  createServer(join(tree, 'src/a')).lease();
  renameSync(join(tree, 'src/a'), join(tree, 'moved'));
  symlinkSync('moved', join(tree, 'link'));
  mkdirSync(join(tree, 'src/a'));
  expect(await write(join(tree, 'moved'))).toMatch('WORKDIR_BUSY');
  expect(await write(join(tree, 'link'))).toMatch('WORKDIR_BUSY');
  expect(await write(join(tree, 'src/a'))).toBe('written');
});

test("a workdir inside the task's has a lock of its own, for a container that sees no more", async () => {
  const tree = createTree();
  createServer(join(tree, 'src'), join(tree, 'src/a')).lease();
  renameSync(join(tree, 'src/a'), join(tree, 'mounted'));
  expect(await write(join(tree, 'mounted'))).toMatch(`WORKDIR_BUSY: task ${TASK.task_id}`);
});

test("another program's flock on the folder neither waits for a task nor stops one", async () => {
  const root = scratch();
  const other = spawn('flock', [root, 'sh', '-c', 'echo; cat']);
  await once(other.stdout, 'data');
  createServer(root).lease();
  other.stdin.end();
  await once(other, 'exit');
  expect(spawnSync('flock', ['--nonblock', root, 'true']).status).toBe(0);
});

test('any task id survives the trip through a lock', () => {
  const folder = { alias: 'app', root: scratch() };
  for (const digits of ['0'.repeat(23) + '1', 'f'.repeat(24), '1' + '0'.repeat(23)]) {
    const held = lockFolder(folder, { kind: 'sole', taskId: `agt_${digits}` });
    const next = lockFolder(folder, { kind: 'files' });
    expect(next.rival).toEqual({ kind: 'sole', taskId: `agt_${digits}` });
    for (const lock of [held, next]) lock.release();
  }
});

test('the guard keeps every lock of the lease once the Bridge has none', async () => {
  const tree = createTree();
  const { stateDir, workdirs, lease } = createServer(join(tree, 'src/a'), join(tree, 'src'));
  const held = lease();
  const scope = createProcessScope(held.forGuard(TASK, ''));
  onTestFinished(async () => {
    await scope.end();
  });
  const agent = scope.spawn({ file: '/bin/sh', args: ['-c', 'echo; read x'], cwd: '/', env: {} });
  await once(agent.stdout, 'data');
  held.release();

  expect(await write(join(tree, 'src'))).toMatch(`WORKDIR_BUSY: task ${TASK.task_id}`);
  await scope.end();
  acquireLease(stateDir, workdirs[1]!).release();
});

describe("a killed guard's marker", () => {
  function block() {
    const tree = createTree();
    const server = createServer(join(tree, 'src/a'), join(tree, 'src'));
    const held = server.lease();
    const { marker } = held.forGuard(TASK, '');
    writeFileSync(marker.path, marker.content);
    held.release();
    return { tree, marker, ...server };
  }

  test('stops a task in an overlapping workdir', () => {
    const { settings, workdirs } = block();
    expect(() => workspaceOf(settings, workdirs[1]!).acquireLease()).toThrow('recover w1');
  });

  test('stops file tools, here and on other servers, until it is cleared', async () => {
    const { tree, marker, settings, stateDir, workdirs } = block();
    onTestFinished(publishMarkers(settings, memoryLog()));
    expect(() => acquireLease(stateDir, workdirs[1]!, { kind: 'files' })).toThrow('recover w1');
    expect(await write(join(tree, 'src/a/deep'))).toMatch(
      /^WORKDIR_RECOVERY_REQUIRED.*agent's Bridge/,
    );
    expect(await write(join(tree, 'src/ab'))).toBe('written');

    rmSync(marker.path);
    await vi.waitFor(async () => expect(await write(join(tree, 'src/a'))).toBe('written'));
  });
});
