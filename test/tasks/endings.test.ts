import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { RuntimeName } from '../../contract/runtimes.js';
import { step } from '../support/model-endpoint.js';
import { descendantsOf, isRunning, until, untilGone, workOf } from '../support/processes.js';
import { INSTALLED_RUNTIMES } from '../support/providers.js';
import { writeFiles } from '../support/scratch.js';
import { runServerFs, startServerFs } from '../support/start-server.js';
import { startAgentServer } from './agent-server.js';
import { cutShort, describeEndings, startTaskWithOrphan, waitForEvent } from './ending-suite.js';

describeEndings([...INSTALLED_RUNTIMES, 'small']);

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

describe('when the guard itself is killed', () => {
  const WRITE = { workdir: 'app', path: 'after.txt', content: '' };

  async function killGuard(runtime: RuntimeName = 'codex') {
    const started = await startTaskWithOrphan(runtime, step.hang());
    const { server, task_id, guard, orphan } = started;
    onTestFinished(() => {
      if (isRunning(orphan)) process.kill(orphan, 'SIGKILL');
    });
    process.kill(guard, 'SIGKILL');
    expect(await server.settle(task_id)).toMatchObject({
      status: 'interrupted',
      error_message: expect.stringContaining('serverfs recover'),
    });
    expect(await server.fail('create_text_file', WRITE)).toMatchObject({
      code: 'WORKDIR_RECOVERY_REQUIRED',
    });
    return { ...started, recover: ['recover', 'app', '--state-dir', server.stateDir] };
  }

  test.each(['claude', 'qoder'] as const)(
    'a task on %s ends too, and can be recovered',
    async (runtime) => {
      const { server, orphan, recover } = await killGuard(runtime);
      process.kill(orphan, 'SIGKILL');
      await untilGone([orphan]);
      expect(await runServerFs([...recover, '--yes'])).toMatchObject({ code: 0 });
      await server.call('create_text_file', WRITE);
    },
  );

  test('serverfs recover shows what it knows, and frees the workdir only when told to', async () => {
    const { server, task_id, orphan, recover } = await killGuard();
    const refused = await runServerFs([...recover, '--yes']);
    expect(refused).toMatchObject({ code: 1, lines: ['serverfs: app stays blocked.'] });
    expect(refused.stdout).toContain(task_id);
    expect(refused.stdout).toMatch(new RegExp(`${orphan} +started by the agent +sleep 600`));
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

  test.each(['recover', 'an emptied lock folder'])(
    'if the Bridge died with it, then after %s the diff warns that later edits count',
    async (how) => {
      const env = { SERVERFS_EXTRA_TOOLS: 'true' };
      const { server, task_id, guard } = await startTaskWithOrphan('codex', step.hang(), { env });
      const all = [server.pid, guard, ...descendantsOf(guard)];
      for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of all) process.kill(pid, signal);
      await untilGone(all);
      writeFiles(server.workdir, { 'mine.txt': 'my own work' });
      if (how === 'recover')
        await runServerFs(['recover', 'app', '--yes', '--state-dir', server.stateDir]);
      else rmSync(join(server.stateDir, 'locks'), { recursive: true });

      const restarted = await server.start();
      const { files, not_covered } = await restarted.call('get_agent_task_diff', { task_id });
      expect(files).toContainEqual({ path: 'mine.txt', change: 'added' });
      expect(not_covered[0]).toContain('Edits that anyone made in between count');
    },
  );

  test('a restart keeps the workdir blocked, and a reboot frees it', async () => {
    const { server } = await killGuard();
    await server.close();
    const restarted = await server.start();
    expect(await restarted.fail('create_text_file', WRITE)).toMatchObject({
      code: 'WORKDIR_RECOVERY_REQUIRED',
    });
    await restarted.close();

    const marker = join(server.stateDir, 'locks/active/01');
    writeFileSync(
      marker,
      JSON.stringify({ ...JSON.parse(readFileSync(marker, 'utf8')), boot_id: 'an earlier boot' }),
    );
    await (await server.start()).call('create_text_file', WRITE);
    expect(existsSync(marker)).toBe(false);
  });
});
