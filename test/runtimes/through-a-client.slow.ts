import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REROUTED_MODEL, SUBSTITUTE_MODEL, step } from '../support/model-endpoint.js';
import { startAgentServer, UNRESTRICTED } from '../tasks/agent-server.js';

const env = { SERVERFS_EXTRA_TOOLS: 'true' };

test.each(['codex', 'claude'])(
  'a chat sees which model answered for %s, and what a command printed',
  async (name) => {
    const server = await startAgentServer(name, { user: UNRESTRICTED });
    const task = await server.run([step.shell('printf /no/such/file; exit 3')], {
      model: REROUTED_MODEL,
    });
    const change = { code: 'model_changed', message: expect.stringContaining(SUBSTITUTE_MODEL) };
    expect(task).toMatchObject({ status: 'succeeded', warnings: expect.arrayContaining([change]) });

    const payloads = (await server.events(task.task_id)).map(({ payload }) => payload);
    expect(payloads).toContainEqual(change);
    expect(payloads).toContainEqual(
      expect.objectContaining({ exit_code: 3, output: '/no/such/file' }),
    );
  },
);

test("a chat reads Codex's patch with no host path, and denies it with a reason", async () => {
  const server = await startAgentServer('codex');
  const task = await server.run([step.write('notes', 'A line.\n')]);
  expect(task.pending_request.payload.patch).toBe('*** add <workdir>/notes\n@@\n+A line.\n');

  const { task_id, pending_request_id: request_id } = task;
  await server.call('respond_agent_approval', {
    task_id,
    request_id,
    decision: 'deny',
    reason: 'Name it NOTES.',
  });
  expect(await server.settle(task_id)).toMatchObject({ status: 'succeeded' });
  expect(server.endpoint.requests.at(-1)?.prompt).toContain('Name it NOTES.');
});

test.each(['codex', 'claude', 'qoder'])(
  '%s writes unasked in its folder with accept_edits, but not to its own settings',
  async (name) => {
    const server = await startAgentServer(name, { env });
    const [notes, settings] = [join(server.workdir, 'notes'), join(server.workdir, `.${name}/a`)];
    const task = await server.run([step.write(notes, '1\n'), step.write(settings, '1\n')], {
      accept_edits: true,
    });
    expect(task.pending_request.payload.file_changes).toMatchObject([{ path: `.${name}/a` }]);
    expect([existsSync(notes), existsSync(settings)]).toEqual([true, false]);
  },
);

test('a task whose model has no such effort fails with the ones that it has', async () => {
  const server = await startAgentServer('codex', { env });
  expect(await server.run([], { model: 'gpt-5.5', effort: 'max' })).toMatchObject({
    status: 'failed',
    error_code: 'AGENT_EFFORT_NOT_SUPPORTED',
    error_message: expect.stringContaining('low, medium, high, xhigh'),
  });
});
