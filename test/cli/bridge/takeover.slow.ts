import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bridgeSite, codexTask } from '../../support/bridge-site.js';
import { step } from '../../support/model-endpoint.js';
import { startServer } from '../../support/start-server.js';

test('two servers share one Bridge, and the second takes over when the first is killed', async () => {
  const { args, env, endpoint, client } = await bridgeSite();
  const first = await startServer(args, { env });
  const second = await startServer(args, { env });
  await second.waitForLog('bridge_joined', { owner_pid: first.pid });

  // This call is under way when the owner dies. Repeating it would start a second agent.
  const gate = endpoint.gate();
  const doubtful = second.fail('submit_agent_task', { ...codexTask(gate.step), wait_seconds: 45 });
  await gate.reached;
  const { task_id } = (await client.call('task.list', {})).tasks[0]!;
  expect(await first.call('get_agent_task', { task_id })).toMatchObject({ task_id });
  first.child.kill('SIGKILL');

  expect((await doubtful).code).toBe('AGENT_BRIDGE_UNAVAILABLE');
  await second.waitForLog('bridge_listening');
  expect(await second.call('get_agent_task', { task_id })).toMatchObject({
    status: 'interrupted',
    error_code: 'BRIDGE_RESTARTED',
  });
  expect((await client.call('task.list', {})).tasks).toHaveLength(1);
  const next = await second.call('submit_agent_task', {
    ...codexTask(step.say('carried on')),
    wait_seconds: 45,
  });
  expect(next.task.final_response).toBe('carried on');
});

test('a server takes over even if it can import nothing by then, as in the middle of an update', async () => {
  const { args, env, root } = await bridgeSite();
  const updating = join(root, 'updating');
  const asModule = (code: string) => `data:text/javascript,${encodeURIComponent(code)}`;
  const hooks = asModule(`import { existsSync } from 'node:fs';
    export const load = (url, context, next) =>
      existsSync(${JSON.stringify(updating)}) ? Promise.reject(new Error(url)) : next(url, context);`);
  const register = `import { register } from 'node:module'; register(${JSON.stringify(hooks)});`;
  const first = await startServer(args, { env });
  const second = await startServer(args, { env, nodeArgs: ['--import', asModule(register)] });

  writeFileSync(updating, '');
  first.child.kill('SIGKILL');
  expect(await second.waitForLine(/bridge_listening|takeover_failed/)).toMatch(/bridge_listening/);
});

test('an owner that exits answers those who wait, and exactly one of the others succeeds it', async () => {
  const { args, env, endpoint, client, socketPath } = await bridgeSite();
  const owner = await startServer(args, { env });
  const others = await Promise.all([startServer(args, { env }), startServer(args, { env })]);
  const gate = endpoint.gate();
  const waiting = others[0].call('submit_agent_task', {
    ...codexTask(gate.step),
    wait_seconds: 45,
  });
  await gate.reached;

  expect(await owner.close()).toMatchObject({ code: 0 });
  const { task } = await waiting;
  expect(task).toMatchObject({ status: 'interrupted', error_code: 'BRIDGE_SHUTDOWN' });
  for (const other of others) {
    expect(await other.call('get_agent_task', { task_id: task.task_id })).toEqual(task);
  }
  const { pid, takeover_path } = await client.call('bridge.inspect', {});
  expect(takeover_path).toContain('joined');
  expect(takeover_path?.at(-1)).toBe('hosting');
  const heir = others.find((other) => other.pid === pid)!;
  await others.find((other) => other !== heir)!.waitForLog('bridge_joined', { owner_pid: pid });

  await Promise.all(others.map((other) => other.close()));
  expect(existsSync(socketPath)).toBe(false);
});

test('a server with other workdirs is refused, and one that asks for more is warned', async () => {
  const { root, workdir, stateDir, args, env, run, startBridge } = await bridgeSite();
  const common = ['--agents', 'codex', '--state-dir', stateDir];
  const owner = await startBridge([workdir, ...common]);

  const { code, lines } = await run(`app=${join(root, 'other')}`, ...common);
  expect(code).toBe(2);
  expect(lines).toEqual([expect.stringMatching(`process ${owner.pid} .*${workdir}.*--state-dir`)]);

  const writer = await startServer([...args, '--extras'], { env });
  await writer.waitForLog('bridge_makes_no_copies', { owner_pid: owner.pid });
  expect(await writer.waitForLog('bridge_allows_less')).toMatchObject({ workdirs: ['app'] });
  expect((await writer.fail('submit_agent_task', codexTask())).code).toBe(
    'AGENT_PROFILE_NOT_ALLOWED',
  );
});

test('a server that cannot take over keeps its files served, and tries again at the next call', async () => {
  const { args, env, stateDir, startBridge } = await bridgeSite();
  const owner = await startBridge();
  const server = await startServer(args, { env });
  const database = join(stateDir, 'state.sqlite3');
  for (const suffix of ['', '-wal', '-shm']) rmSync(database + suffix);
  writeFileSync(database, 'not a database, and long enough to be read as one');
  owner.child.kill('SIGKILL');

  await server.waitForLog('bridge_takeover_failed');
  const { code, text } = await server.fail('list_agent_runtimes');
  expect(code).toBe('AGENT_BRIDGE_UNAVAILABLE');
  expect(text).not.toContain(stateDir);
  expect(await server.call('list_workdirs')).toMatchObject({ workdirs: [{ alias: 'app' }] });

  rmSync(database);
  expect(await server.call('list_agent_runtimes')).toMatchObject({ runtimes: [{ name: 'codex' }] });
});
