import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { findSuspects } from '../../leases/suspects.js';
import { failure, startBridgeFor } from './bridge-fixture.js';

const LINES = {
  // It writes a file of its own each time, which must not pass for the agent's work.
  test: ['/bin/sh', '-c', 'echo ran >> log; [ -e fixed ] || { echo "FAIL in $PWD"; exit 3; }'],
  hang: ['/bin/sh', '-c', 'exec /bin/sleep 600'],
  absent: ['/no/such/program'],
};

async function start() {
  const commands = new Map(
    Object.entries(LINES).map(([name, words]) => [name, { words, takesArgs: false }]),
  );
  const site = await startBridgeFor('in process', { app: { commands } as never, extras: true });
  const workdir = site.settings.workdirs[0]!.root;
  async function round(index: number, file?: string) {
    const puppet = await site.nth(index);
    puppet.host.started({ sessionId: 'session' });
    puppet.host.usage({ input_tokens: 10, cached_input_tokens: 0, output_tokens: 1 });
    if (file) writeFileSync(join(workdir, file), 'one\ntwo\n');
    await new Promise(setImmediate);
    puppet.finish('All tests pass.');
    return puppet;
  }
  const isChecking = (id: string) =>
    vi.waitUntil(() => findSuspects(id, workdir).length > 0, { interval: 10, timeout: 30_000 });
  return { ...site, workdir, round, isChecking };
}

test('a failure goes back to the same session, and all rounds are one task with one undo', async () => {
  const { submit, round, get, bridge, workdir } = await start();
  const { task_id } = await submit({ check: 'TEST' });
  await round(0, 'wrong');
  const { task } = await round(1, 'fixed');
  expect(task.resumeSessionId).toBe('session');
  expect(task.prompt).toContain(`FAIL in ${workdir}`);

  const view = await get(task_id, 45);
  expect(view).toMatchObject({
    status: 'succeeded',
    changed_files: ['fixed', 'log', 'wrong'],
    diff_size: { files: 3, insertions: 6, deletions: 0 },
    usage: { input_tokens: 20 },
    prompt: 'Do it.',
  });
  expect(view.check).toEqual({
    name: 'test',
    passed: true,
    rounds: [
      { passed: false, exit_code: 3 },
      { passed: true, exit_code: 0 },
    ],
  });
  expect((await bridge.call('task.undo', { task_id })).files).toHaveLength(3);
});

test.each([
  ['the last one allowed', ['a', 'b', 'c'], undefined],
  ['the last one allowed', ['a'], 1],
  ['in which the agent changed nothing', ['a', undefined], 10],
  ['in which the agent changed nothing', [undefined], 10],
])("the agent's word does not count: %s", async (cause, files, max_rounds) => {
  const { submit, round, get, puppets, isFree } = await start();
  const { task_id } = await submit({ check: 'test', max_rounds });
  for (const [index, file] of files.entries()) await round(index, file);
  expect(await get(task_id, 45)).toMatchObject({
    status: 'failed',
    error_code: 'CHECK_FAILED',
    error_message: expect.stringContaining(`round ${files.length}, ${cause}.`),
    check: { passed: false, output: 'FAIL in <workdir>\n' },
    partial_response: 'All tests pass.',
  });
  expect([puppets.length, isFree('app')]).toEqual([files.length, true]);
});

test('a check that cannot start is not sent to the agent, and a review has none', async () => {
  const { submit, round, get } = await start();
  const { task_id } = await submit({ check: 'absent' });
  await round(0);
  expect(await get(task_id, 45)).toMatchObject({
    error_code: 'CHECK_FAILED',
    check: { rounds: [] },
  });
  await expect(submit({ check: 'test', profile: 'review' })).rejects.toMatchObject(
    failure('INVALID_REQUEST'),
  );
});

test('a check holds the lease, and a cancel ends it with no verdict', async () => {
  const { submit, round, get, bridge, isFree, isChecking, workdir } = await start();
  const { task_id } = await submit({ check: 'hang' });
  await round(0);
  await isChecking(task_id);
  expect([(await get(task_id)).status, isFree('app')]).toEqual(['running', false]);
  await bridge.call('task.cancel', { task_id });
  expect(await get(task_id)).toMatchObject({ status: 'cancelled', check: { rounds: [] } });
  expect([findSuspects(task_id, workdir), isFree('app')]).toEqual([[], true]);
});

test('a retry of a command gets the same run, and one that is cut short gets advice that works', async () => {
  const { bridge, stop, root, isChecking } = await start();
  const request = { workdir: 'app', name: 'hang', idempotency_key: 'key' };
  const { task_id } = await bridge.call('command.run', request);
  expect((await bridge.call('command.run', request)).task_id).toBe(task_id);
  await expect(bridge.call('command.run', { ...request, name: 'test' })).rejects.toMatchObject(
    failure('AGENT_IDEMPOTENCY_CONFLICT'),
  );
  await isChecking(task_id);
  await stop();
  const { get } = await startBridgeFor('in process', {}, root);
  expect((await get(task_id)).error_message).toBe(
    'The Bridge was stopped. Run it again with run_command.',
  );
});
