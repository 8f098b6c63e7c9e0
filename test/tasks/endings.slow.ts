import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { step } from '../support/model-endpoint.js';
import { until, untilGone, workOf } from '../support/processes.js';
import { runServerFs, startServerFs } from '../support/start-server.js';
import { USERS } from '../support/users.js';
import { startAgentServer } from './agent-server.js';
import { cutShort, describeEndings, startTaskWithOrphan, waitForEvent } from './ending-suite.js';
import { killGuard, WRITE } from './kill-guard.js';

describeEndings(['codex'], USERS.slice(-1));

test('when the Bridge and the guard are killed together, the sandbox ends and the workdir is free', async () => {
  const { server, guard, tree, expectCleanEnd } = await startTaskWithOrphan('codex', step.hang());
  for (const signal of ['SIGSTOP', 'SIGKILL'])
    for (const pid of [server.pid, guard]) process.kill(pid, signal);
  await untilGone(tree);
  await expectCleanEnd(await server.start(), cutShort('interrupted', 'BRIDGE_RESTARTED'));
});

test('when a Bridge that runs apart is killed, the server takes over and the workdir becomes writable', async () => {
  const { server, expectCleanEnd } = await startTaskWithOrphan('codex', step.hang(), {
    apart: true,
  });
  process.kill(server.bridge.pid, 'SIGKILL');
  await server.bridge.exited;
  await expectCleanEnd(server, cutShort('interrupted', 'BRIDGE_RESTARTED'));
});

test("when the Bridge is killed during a sandboxed command, the sandbox's empty folders go too", async () => {
  const { submit, workdir, pid } = await startAgentServer('codex', {
    user: { codex: 'sandbox_mode = "workspace-write"' },
  });
  await submit([step.shell(': > running; exec sleep 600')]);
  await until(() => existsSync(join(workdir, 'running')));
  expect(readdirSync(workdir)).toContain('.git');

  // Stopped, the sandbox cannot tidy up after itself.
  const [guard, ...tree] = workOf(pid);
  for (const member of tree) process.kill(member, 'SIGSTOP');
  process.kill(pid, 'SIGKILL');
  await untilGone([guard!]);
  expect(readdirSync(workdir)).toEqual(['running']);
});

test('closing the terminal stops the Bridge in order', async () => {
  const { server, expectCleanEnd } = await startTaskWithOrphan('codex', step.hang());
  process.kill(server.pid, 'SIGHUP');
  await server.exited;
  await expectCleanEnd(await server.start(), cutShort('interrupted', 'BRIDGE_SHUTDOWN'));
});

test('a silent model ends at the deadline', async () => {
  const { run, pid } = await startAgentServer('codex', {
    env: { SERVERFS_AGENT_TASK_TIMEOUT_SECONDS: '2' },
  });
  expect(await run([step.hang()])).toMatchObject({
    status: 'interrupted',
    error_code: 'AGENT_TASK_TIMED_OUT',
  });
  expect(workOf(pid)).toEqual([]);
});

test("while the endpoint is down, the view shows the provider's error", async () => {
  const server = await startAgentServer('codex');
  await server.endpoint.close();
  const { task_id } = await server.submit([step.say('never')]);
  await waitForEvent(server, task_id, /provider\.error/);
  expect(await server.call('get_agent_task', { task_id })).toMatchObject({
    status: 'running',
    last_activity: expect.stringMatching(/^provider\.error: .+/),
  });
});

test('after a killed guard, serverfs recover shows what it knows, and frees the workdir only when told to', async () => {
  const { server, task_id, orphan, recover } = await killGuard();
  const refused = await runServerFs([...recover, '--yes']);
  expect(refused).toMatchObject({ code: 1, lines: ['serverfs: app stays blocked.'] });
  expect(refused.stdout).toContain(task_id);
  expect(refused.stdout).toMatch(new RegExp(`${orphan} +started by the agent +sleep 601`));
  expect(
    await server.fail('submit_agent_task', { runtime: 'codex', workdir: 'app', prompt: 'hi' }),
  ).toMatchObject({ code: 'WORKDIR_RECOVERY_REQUIRED' });

  process.kill(orphan, 'SIGKILL');
  const asked = startServerFs(recover);
  asked.child.stdin.end('Y\r\n');
  expect(await asked.exited).toMatchObject({ code: 0 });
  await server.call('create_text_file', WRITE);
  expect((await runServerFs(recover)).stdout).toBe('app is not blocked.\n');
});
