import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { lockFolder } from '../../leases/folder-lock.js';
import { acquireLease } from '../../leases/lease.js';
import { markerPath } from '../../leases/marker.js';
import { prepareLocks } from '../../leases/prepare-locks.js';
import { publishMarkers } from '../../leases/publish-markers.js';
import { withSharedLease } from '../../leases/shared-lease.js';
import { workspaceOf } from '../../leases/workspace.js';
import { createProcessScope } from '../../linux/guard/process-scope.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { memoryLog } from '../support/memory-log.js';
import { scratch } from '../support/scratch.js';

const TASK = { task_id: 'agt_00f1e2d3c4b5ffffffffffff', runtime: 'codex', correlation_id: null };
const FOLDERS = ['src', 'src/a', 'src/a/deep', 'src/ab'];

const createTree = () => scratch(Object.fromEntries(FOLDERS.map((path) => [`${path}/file`, ''])));

/** The leases of a server with a lock folder of its own. */
function createServer(...roots: string[]) {
  const lockDir = scratch();
  prepareLocks(lockDir, undefined);
  const workdirs = roots.map(
    (root, index) => ({ slot: index + 1, alias: `w${index + 1}`, root }) as AgentWorkdir,
  );
  const settings = { lockDir, workdirs, allowedPeerGid: undefined };
  function lease() {
    const taken = workspaceOf(settings, workdirs[0]!).acquireLease(TASK.task_id);
    onTestFinished(() => taken.release());
    return taken;
  }
  return { settings, lockDir, workdirs, lease };
}

/** A file tool's write on a server that has no Bridge. */
const write = (root: string, work = async () => {}) =>
  withSharedLease(undefined, { slot: 1, alias: 'files', root }, work).then(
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
    if (isBusy) expect(submit).toThrow(`task ${TASK.task_id} of another ServerFS server`);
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

test('a refusal names a task of the same Bridge as one that the chat can wait for', () => {
  const tree = createTree();
  const { lockDir, workdirs, lease } = createServer(join(tree, 'src/a'), join(tree, 'src'));
  lease();
  for (const workdir of workdirs) {
    expect(() => acquireLease(lockDir, workdir, { kind: 'files' })).toThrow(
      `task ${TASK.task_id} is changing ${workdir.alias}. Wait for it with get_agent_task`,
    );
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
  const root = scratch();
  for (const digits of ['0'.repeat(23) + '1', 'f'.repeat(24), '1' + '0'.repeat(23)]) {
    const held = lockFolder(root, { kind: 'sole', taskId: `agt_${digits}` });
    const next = lockFolder(root, { kind: 'files' });
    expect(next.rival).toEqual({ kind: 'sole', taskId: `agt_${digits}` });
    for (const lock of [held, next]) lock.release();
  }
});

test('the guard keeps every lock of the lease once the Bridge has none', async () => {
  const tree = createTree();
  const { lockDir, workdirs, lease } = createServer(join(tree, 'src/a'), join(tree, 'src'));
  const held = lease();
  const scope = createProcessScope(held.forGuard(TASK, ''));
  onTestFinished(async () => {
    await scope.end();
  });
  const agent = scope.spawn({ file: '/bin/sh', args: ['-c', 'echo; read x'], cwd: '/', env: {} });
  await once(agent.stdout, 'data');
  held.release();

  expect(await write(join(tree, 'src'))).toMatch(`WORKDIR_BUSY: task ${TASK.task_id}`);
  // An older release knows only the lock file.
  const outerLock = ['--nonblock', join(lockDir, '02.lock'), 'true'];
  expect(spawnSync('flock', outerLock).status).toBe(1);
  await scope.end();
  acquireLease(lockDir, workdirs[1]!).release();
});

test("an older release's lock file and marker stop a writer, and name the task", async () => {
  const { lockDir, workdirs, lease } = createServer(scratch());
  const held = lease();
  const { marker } = held.forGuard(TASK, '');
  held.release();
  const older = spawn('flock', [join(lockDir, '01.lock'), 'sh', '-c', 'echo; cat']);
  onTestFinished(() => void older.stdin.end());
  await once(older.stdout, 'data');
  writeFileSync(marker.path, marker.content);
  expect(() => acquireLease(lockDir, workdirs[0]!)).toThrow(`task ${TASK.task_id} is changing`);
});

describe("a killed guard's marker", () => {
  function block() {
    const tree = createTree();
    const server = createServer(join(tree, 'src/a'), join(tree, 'src'));
    const held = server.lease();
    const { marker } = held.forGuard(TASK, '');
    writeFileSync(marker.path, marker.content);
    held.release();
    return { tree, ...server };
  }

  test('stops a task in an overlapping workdir', () => {
    const { settings, workdirs } = block();
    expect(() => workspaceOf(settings, workdirs[1]!).acquireLease()).toThrow('recover w1');
  });

  test('stops file tools, here and on other servers, until it is cleared', async () => {
    const { tree, settings, lockDir, workdirs } = block();
    onTestFinished(publishMarkers(settings, memoryLog()));
    expect(() => acquireLease(lockDir, workdirs[1]!, { kind: 'files' })).toThrow('recover w1');
    expect(await write(join(tree, 'src/a/deep'))).toMatch(/^WORKDIR_RECOVERY_REQUIRED.*another/);
    expect(await write(join(tree, 'src/ab'))).toBe('written');

    rmSync(markerPath(lockDir, 1));
    await vi.waitFor(async () => expect(await write(join(tree, 'src/a'))).toBe('written'));
  });
});
