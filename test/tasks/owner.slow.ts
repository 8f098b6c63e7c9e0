import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { createNotices } from '../../bridge/notices.js';
import { askTheOwner } from '../../bridge/owner-key.js';
import { connectBridge } from '../../bridge/socket/client.js';
import { hostedPaths } from '../../settings/private-paths.js';
import { memoryLog } from '../support/memory-log.js';
import { step } from '../support/model-endpoint.js';
import { runServerFs } from '../support/start-server.js';
import { startAgentServer } from './agent-server.js';

/** Keeps each POST. With no `status` it never answers. */
async function startReceiver(status?: number) {
  const posts: { url?: string; headers: object; body: string }[] = [];
  const changes = new EventEmitter();
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      posts.push({ url: request.url, headers: request.headers, body });
      if (status) response.writeHead(status, { location: '/elsewhere' }).end();
      changes.emit('post');
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return {
    host: `127.0.0.1:${(server.address() as { port: number }).port}`,
    async received(count: number) {
      while (posts.length < count) await once(changes, 'post');
      return posts;
    },
  };
}

test('the owner is told, and only the owner can approve; an address that hangs holds nothing up', async () => {
  const { host, received } = await startReceiver();
  const env = {
    SERVERFS_AGENT_APPROVALS: 'Owner',
    SERVERFS_EXTRA_TOOLS: 'true',
    SERVERFS_NOTIFY_URL: `http://me:p%40ss@${host}/secret-topic`,
  };
  const site = await startAgentServer('codex', { env });
  await expect(site.submit([], { accept_edits: true })).rejects.toThrow('OWNER_APPROVAL_REQUIRED');

  const steps = [step.escalate('touch denied'), step.escalate('touch made'), step.say('Private.')];
  const task = await site.respond(await site.run(steps), 'deny');
  const { task_id, pending_request_id: request_id } = task;
  const line = `serverfs tasks approve ${task_id} --request ${request_id}`;
  expect(task.next_step).toContain(line);
  expect(task.next_step).toContain('--state-dir');
  expect(task.next_step).not.toContain(site.stateDir);
  const answer = { task_id, request_id, decision: 'approve_once' } as const;
  expect(await site.fail('respond_agent_approval', answer)).toMatchObject({
    code: 'OWNER_APPROVAL_REQUIRED',
    text: expect.stringContaining(line),
  });
  const socketPath = join(site.stateDir, 'bridge.sock');
  const bridge = connectBridge({ socketPath, timeoutMs: 60_000 });
  await expect(
    bridge.call('task.approval.respond', { ...answer, owner_key: 'guess' }),
  ).rejects.toMatchObject({ code: 'OWNER_APPROVAL_REQUIRED' });

  const args = [...line.split(' ').slice(1), '--state-dir', site.stateDir];
  expect((await runServerFs(args, { env: { SERVERFS_TASK_ID: task_id } })).code).toBe(1);
  expect((await runServerFs(args)).code).toBe(0);
  expect((await site.settle(task_id)).status).toBe('succeeded');
  expect(['denied', 'made'].map((name) => existsSync(join(site.workdir, name)))).toEqual([
    false,
    true,
  ]);

  const posts = await received(3);
  expect(posts.map(({ body }) => body)).toEqual(
    ['waiting_for_approval', 'waiting_for_approval', 'succeeded'].map(
      (status) => `Task ${task_id} in app: ${status}`,
    ),
  );
  expect(posts[0]).toMatchObject({
    url: '/secret-topic',
    headers: {
      title: 'A task in app needs an approval',
      authorization: `Basic ${btoa('me:p@ss')}`,
    },
  });
  expect(JSON.stringify(posts)).not.toMatch(/touch|Private|MODEL-SCRIPT/);
});

test('a command sends a notice only if nobody is waiting for it', async () => {
  const { host, received } = await startReceiver(200);
  const env = { SERVERFS_NOTIFY_URL: `http://${host}/topic`, SERVERFS_COMMAND_TEST: 'true' };
  const { call } = await startAgentServer('codex', { env });
  await call('run_command', { workdir: 'app', name: 'test' });
  const { task_id } = await call('run_command', { workdir: 'app', name: 'test', wait_seconds: 0 });
  expect(await received(1)).toMatchObject([{ body: `Task ${task_id} in app: succeeded` }]);
});

test('the owner can allow unattended work in a workdir', async () => {
  const env = { SERVERFS_AGENT_APPROVALS: 'owner', SERVERFS_EXTRA_TOOLS: 'true' };
  const site = await startAgentServer('codex', { env });
  const steps = [step.escalate('touch made'), step.say('Done.')];
  await expect(site.submit(steps, { unattended: true })).rejects.toThrow('AGENT_ALLOW_UNATTENDED');
  await site.close();
  const allowed = await site.start({ SERVERFS_AGENT_ALLOW_UNATTENDED: 'true' });
  expect((await allowed.run(steps, { unattended: true })).status).toBe('succeeded');
  expect(existsSync(join(site.workdir, 'made'))).toBe(true);
});

test('with the default state folder, the owner is asked to add no flag', () => {
  const { stateDir } = hostedPaths({}, process.env);
  expect(askTheOwner({ stateDir }, 'agt_1', 'req_1')).not.toContain('--state-dir');
});

test.each([
  ['refuses', 403, 'status 403'],
  ['redirects', 307, 'status 307'],
  ['is dead', undefined, 'ECONNREFUSED'],
])('an address that %s is logged without its secret', async (_, status, cause) => {
  const closed = createServer();
  await once(closed.listen(0, '127.0.0.1'), 'listening');
  const deadHost = `127.0.0.1:${(closed.address() as { port: number }).port}`;
  const host = status ? (await startReceiver(status)).host : deadHost;
  closed.close();

  const logged = await new Promise((resolve) => {
    const log = { ...memoryLog(), warn: (...record) => resolve(record) };
    const notice = { task_id: 'agt_1', workdir_alias: 'app', status: 'failed' } as const;
    createNotices(`http://${host}/secret-topic`, log)(notice);
  });
  expect(logged).toEqual(['notice_failed', { task_id: 'agt_1', cause }]);
});
