import { expect, test, vi } from 'vitest';
import { startBridgeFor } from '../../../actors/bridge-fixture.js';
import { startServer } from '../../../support/start-server.js';

test.each([
  ['openai-mcp/1.0.0', 'http', 'v1', 45],
  ['openai-mcp', 'stdio', 'v2-2026', 45],
  ['claude-ai', 'stdio', 'v1', 45],
  ['Claude-User', 'http', 'v1', 230],
  ['Anthropic/ClaudeAI', 'http', 'v2-2026', 230],
  ['Anthropic/ClaudeAI', 'stdio', 'v1', 230],
] as const)('%s on %s (%s) waits %i s at most', async (clientName, transport, client, longest) => {
  const site = await startBridgeFor('over the socket');
  const { task_id } = await site.complete('Done.');
  const calls = vi.spyOn(site.hosted, 'call');
  const server = await startServer(['--state-dir', site.settings.stateDir], {
    clientName,
    transport,
    client,
    env: {
      SERVERFS_AGENT_BRIDGE_ENABLED: 'true',
      WORKDIR_01_ALIAS: 'app',
      WORKDIR_01_PATH: site.settings.workdirs[0]!.root,
      WORKDIR_01_AGENT_MODE: 'review',
      WORKDIR_01_AGENT_RUNTIMES: 'codex',
    },
  });
  for (const wait_seconds of [230, '230', 3])
    await server.call('get_agent_task', { task_id, wait_seconds });
  expect(
    calls.mock.calls.flatMap(([method, params]) => (method === 'task.get' ? params : [])),
  ).toEqual([longest, longest, 3].map((wait_seconds) => ({ task_id, wait_seconds })));
});
