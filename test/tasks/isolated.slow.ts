import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { commitAll } from '../copies/fixture.js';
import { step } from '../support/model-endpoint.js';
import { INSTALLED_RUNTIMES } from '../support/providers.js';
import { writeFiles } from '../support/scratch.js';
import { startAgentServer, UNRESTRICTED } from './agent-server.js';

const env = { SERVERFS_EXTRA_TOOLS: 'true' };

test.for([...INSTALLED_RUNTIMES, 'small'])(
  '%s works in its copy, goes on there in the same session, and changes no setting',
  async (runtime) => {
    const { run, call, workdir, endpoint, providers } = await startAgentServer(runtime, {
      env,
      user: UNRESTRICTED,
    });
    writeFiles(workdir, { 'a.txt': 'a\n' });
    commitAll(workdir);
    const settings = providers.readSettings(workdir);
    const first = await run([step.shell('echo first >> a.txt'), step.say('Remember the walrus.')], {
      isolated: true,
    });
    const second = await run([step.shell('echo second >> a.txt; pwd')], {
      continue_from_task_id: first.task_id,
    });
    expect(second).toMatchObject({
      status: 'succeeded',
      isolated: true,
      final_response: expect.stringContaining('<workdir>'),
    });
    expect(JSON.stringify(endpoint.requests.at(-1))).toContain('walrus');
    const read = () => readFileSync(join(workdir, 'a.txt'), 'utf8');
    expect(read()).toBe('a\n');
    await call('apply_agent_task', { task_id: second.task_id });
    expect(read()).toBe('a\nfirst\nsecond\n');
    expect(providers.readSettings(workdir)).toEqual(settings);
  },
);

test.for(['trusted', 'untrusted'])(
  'to Codex, the copy of a project that is %s is so too',
  async (trust) => {
    const { run, call, workdir, providers } = await startAgentServer('codex', {
      env,
      user: { codex: 'model = "of-user"' },
    });
    writeFiles(workdir, { '.codex/config.toml': 'model = "of-project"', 'sub/a': '' });
    commitAll(workdir);
    appendFileSync(
      providers.settingsFiles.codex,
      `projects."${workdir}".trust_level = "${trust}"\n`,
    );
    const settings = providers.readSettings(workdir);
    const steps = [step.shell('echo more >> a'), step.say('{model}')];
    const first = await run(steps, { isolated: true, path: 'sub' });

    if (trust === 'untrusted') {
      expect(first.status).toBe('waiting_for_approval');
    } else {
      expect(first.final_response).toBe('of-project');
      await run(steps, { continue_from_task_id: first.task_id });
      await call('apply_agent_task', { task_id: first.task_id });
      expect(readFileSync(join(workdir, 'sub/a'), 'utf8')).toBe('more\nmore\n');
    }
    expect(providers.readSettings(workdir)).toEqual(settings);
  },
);

test('the work of a task whose Bridge was killed can be applied after a restart', async () => {
  const server = await startAgentServer('codex', {
    env,
    user: { codex: 'sandbox_mode = "workspace-write"' },
  });
  const { task_id } = await server.run([step.shell('echo made > a.txt'), step.escalate('true')], {
    isolated: true,
  });
  process.kill(server.pid, 'SIGKILL');
  await server.exited;

  const { call, settle } = await server.start();
  expect(await settle(task_id)).toMatchObject({
    status: 'interrupted',
    applied: false,
    discarded: false,
  });
  expect((await call('get_agent_task_diff', { task_id })).diff).toContain('+made');
  await call('apply_agent_task', { task_id });
  expect(readFileSync(join(server.workdir, 'a.txt'), 'utf8')).toBe('made\n');
});

test('a copy whose Bridge was killed during the set-up is removed after a restart', async () => {
  const setUp = { SERVERFS_AGENT_SETUP_COMMAND: 'sh -c "touch begun; exec sleep 600"' };
  const server = await startAgentServer('codex', { env: { ...env, ...setUp } });
  const copies = () => readdirSync(join(server.stateDir, 'copies'), { recursive: true });
  const { task_id } = await server.submit([], { isolated: true });
  await vi.waitUntil(() => copies().includes(`${task_id}/app/begun`), { timeout: 60_000 });
  process.kill(server.pid, 'SIGKILL');
  await server.exited;

  const { settle } = await server.start();
  expect(await settle(task_id)).toMatchObject({ status: 'interrupted' });
  await vi.waitUntil(() => readdirSync(join(server.stateDir, 'copies')).length === 0, {
    timeout: 60_000,
  });
  expect((await settle(task_id)).next_step).toContain('cannot be continued');
});
