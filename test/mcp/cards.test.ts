import { expect, test } from 'vitest';
import { step } from '../support/model-endpoint.js';
import { scratch } from '../support/scratch.js';
import { runServerFs } from '../support/start-server.js';
import { startAgentServer } from '../tasks/agent-server.js';

const env = {
  SERVERFS_CARDS: 'true',
  SERVERFS_CARDS_AS_OWNER: 'true',
  SERVERFS_AGENT_APPROVALS: 'owner',
};

test("a card's key is in nothing that a model is given, and opens only its own task", async () => {
  const site = await startAgentServer('codex', { env });
  const { tools } = await site.client.listTools();
  const withUi = tools.flatMap(({ name, _meta: meta }) => (meta?.ui ? [[name, meta.ui]] : []));
  expect(Object.fromEntries(withUi)).toEqual({
    show_agent_task: { resourceUri: expect.stringMatching(/^ui:/) },
    read_task_card: { visibility: ['app'] },
    press_task_card: { visibility: ['app'] },
  });

  const other = await site.run([step.say('Done.')]);
  const task = await site.run([step.escalate('touch made')]);
  const { task_id, pending_request_id: request_id, updated_at: seen } = task;
  expect(task.next_step).toContain('show_agent_task');
  async function show(id: string) {
    const { _meta: meta, ...forModel } = await site.raw('show_agent_task', { task_id: id });
    return { key: (meta!['serverfs/card'] as { key: string }).key, forModel };
  }
  const [{ key, forModel }, { key: othersKey }] = [await show(task_id), await show(other.task_id)];
  const params = { task_id, request_id, decision: 'approve_once' };
  const press = { task_id, method: 'task.approval.respond', params, seen };

  for (const wrong of ['', othersKey]) {
    const { code } = await site.fail('press_task_card', { ...press, key: wrong });
    expect(code).toBe('INVALID_REQUEST');
  }
  const asOther = { ...press, task_id: other.task_id, key: othersKey };
  expect((await site.fail('press_task_card', asOther)).code).toBe('REQUEST_STALE');
  await site.call('press_task_card', { ...press, key });
  const replay = await site.fail('press_task_card', { ...press, key });
  expect(replay.code).toBe('REQUEST_ALREADY_RESOLVED');

  const given = [forModel, replay, await site.settle(task_id), await site.events(task_id)];
  expect(JSON.stringify([given, site.lines])).not.toContain(key);
});

test('a port with no key cannot speak for the owner', async () => {
  const { code, lines } = await runServerFs([scratch(), '--http', '0', '--no-auth'], { env });
  expect(code).toBe(2);
  expect(lines.join()).toContain('SERVERFS_CARDS_AS_OWNER cannot go with --no-auth');
});
