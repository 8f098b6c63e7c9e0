import { once } from 'node:events';
import { closeSync, openSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tryLock } from '../../../linux/flock.js';
import { createSpareGuard, IDLE_LIMIT_MS } from '../../../linux/guard/spare-guard.js';
import { startGuard } from '../../../linux/guard/start-guard.js';
import { childrenOf, until, untilGone, workOf } from '../../support/processes.js';
import { scratch } from '../../support/scratch.js';
import { startAgentServer } from '../../tasks/agent-server.js';

const shell = (script: string, cwd = '/', env = {}) => ({
  file: '/bin/sh',
  args: ['-c', script],
  cwd,
  env,
});
const untilNoChild = () => until(() => childrenOf(process.pid).length === 0);

/** The first guard has run and ended, and the clock has moved on to the start of the spare. */
async function withSpare() {
  await untilNoChild();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const spareGuard = createSpareGuard();
  onTestFinished(() => {
    spareGuard.close();
    vi.useRealTimers();
  });
  await spareGuard.take().run(shell('true')).exited;
  vi.advanceTimersToNextTimer();
  const [pid, ...others] = childrenOf(process.pid);
  expect([pid, others]).toEqual([expect.any(Number), []]);
  const guardOfNextProgram = async () =>
    Number(await text(spareGuard.take().run(shell('echo $PPID')).stdout));
  return { spareGuard, pid: pid!, guardOfNextProgram };
}

/** A lease of `count` locked files, whose only holder will be the guard. */
function lockFiles(count: number) {
  const folder = scratch();
  const paths = Array.from({ length: count }, (_, index) => join(folder, `${index}`));
  const fds = paths.map((path) => openSync(path, 'w'));
  for (const fd of fds) tryLock(fd);
  function isLocked(path: string) {
    const fd = openSync(path, 'r');
    const isFree = tryLock(fd);
    closeSync(fd);
    return !isFree;
  }
  return {
    lease: { fds, marker: { path: join(folder, 'marker'), content: '', gid: undefined } },
    release: () => fds.forEach((fd) => closeSync(fd)),
    countLocked: () => paths.filter(isLocked).length,
  };
}

test('the spare runs one program, and one that starts beside it has a guard of its own', async () => {
  const { pid, guardOfNextProgram } = await withSpare();
  const [first, second] = await Promise.all([guardOfNextProgram(), guardOfNextProgram()]);
  expect(first).toBe(pid);
  expect(second).not.toBe(pid);
  await untilNoChild();
  vi.advanceTimersByTime(IDLE_LIMIT_MS / 2);
  expect(childrenOf(process.pid)).toHaveLength(1);
});

test('a program under the spare gets its own folder and environment', async () => {
  const { spareGuard } = await withSpare();
  const folder = scratch();
  const program = spareGuard.take().run(shell('echo $NAME; pwd', folder, { NAME: 'late' }));
  expect(await text(program.stdout)).toBe(`late\n${folder}\n`);
});

test('a guard holds a lease from the moment that it is handed over until the tree is gone', async () => {
  const { spareGuard, pid } = await withSpare();
  const { lease, release, countLocked } = lockFiles(300);
  process.kill(pid, 'SIGSTOP');
  const program = spareGuard.take().run(shell('echo started; read _'), lease);
  release();
  expect(countLocked()).toBe(300);
  process.kill(pid, 'SIGCONT');
  await once(program.stdout, 'data');
  expect(countLocked()).toBe(300);
  program.terminate();
  expect(await program.isTreeGone).toBe(true);
  expect(countLocked()).toBe(0);
});

test('a guard that died just before its orders reports that nothing started, and holds nothing', async () => {
  await untilNoChild();
  const guard = startGuard();
  process.kill(childrenOf(process.pid)[0]!, 'SIGKILL');
  await untilNoChild();
  const { lease, release, countLocked } = lockFiles(1);
  const program = guard.run(shell('true'), lease);
  release();
  expect(await program.exited).toMatchObject({ signal: 'SIGKILL' });
  expect([await program.isTreeGone, countLocked()]).toEqual([true, 0]);
});

test('a spare that was killed is not handed out', async () => {
  const { pid, guardOfNextProgram } = await withSpare();
  process.kill(pid, 'SIGKILL');
  await untilNoChild();
  expect(await guardOfNextProgram()).toBeGreaterThan(0);
});

test('an idle spare leaves, with its descriptors, and is not replaced', async () => {
  const countOpen = () => readdirSync('/proc/self/fd').length;
  await withSpare();
  const open = countOpen();
  vi.advanceTimersByTime(IDLE_LIMIT_MS);
  await untilNoChild();
  expect([vi.getTimerCount(), countOpen()]).toEqual([0, open - 5]);
});

test('once closed, it keeps no spare, even after a guard that was still running', async () => {
  const { spareGuard } = await withSpare();
  const program = spareGuard.take().run(shell('true'));
  spareGuard.close();
  await program.exited;
  expect([vi.getTimerCount(), childrenOf(process.pid)]).toEqual([0, []]);
});

test.each(['SIGTERM', 'SIGKILL'])('the spare ends with a Bridge that gets %s', async (signal) => {
  const server = await startAgentServer('codex');
  await server.call('list_agent_runtimes');
  const spare = await until(() => childrenOf(server.pid)[0]);
  expect(workOf(server.pid)).toEqual([]);
  process.kill(server.pid, signal);
  await server.exited;
  await untilGone([spare!]);
});
