import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decideUnattended, staysInside } from '../../bridge/tasks/unattended.js';
import { mcpServersIn } from '../../sandbox/agent-settings.js';
import { MCP_SERVER } from '../runtimes/harness.js';
import { step } from '../support/model-endpoint.js';
import { APPROVAL } from '../support/puppet-runtime.js';
import { scratch } from '../support/scratch.js';
import { startAgentServer } from './agent-server.js';

const env = { SERVERFS_EXTRA_TOOLS: 'true' };

test.each(['codex', 'claude'])('%s is approved and told to decide for itself', async (runtime) => {
  const { run, events } = await startAgentServer(runtime, { env });
  const steps = [step.escalate('touch made'), step.ask('Which colour?'), step.say('{result}')];
  const view = await run(steps, { unattended: true });
  expect(view).toMatchObject({ status: 'succeeded', changed_files: ['made'] });
  expect(view.final_response).toContain('Use your own judgement');
  const types = (await events(view.task_id)).map(({ event_type }) => event_type);
  expect(types).toEqual(expect.arrayContaining(['approval.unattended', 'question.unattended']));
});

test.each([
  ['codex', (path: string) => step.tool('touch', { path }, 'mcp__files')],
  ['claude', (path: string) => step.tool('mcp__files__touch', { path })],
])("%s may call its MCP server, which stays in the task's sandbox", async (runtime, touch) => {
  const args = [MCP_SERVER, '/tmp/started'];
  const { run, workdir } = await startAgentServer(runtime, {
    env,
    user: {
      codex: `mcp_servers.files = { command = "node", args = ${JSON.stringify(args)}, required = true }`,
    },
    home: { '.claude.json': JSON.stringify({ mcpServers: { files: { command: 'node', args } } }) },
  });
  const outside = join(scratch(), 'made');
  const steps = [touch(join(workdir, 'made')), touch(outside), step.say('Done.')];
  expect(await run(steps, { unattended: true })).toMatchObject({
    status: 'succeeded',
    changed_files: ['made'],
  });
  expect(existsSync(outside)).toBe(false);
});

test('a call that may reach a remote MCP server does not stay inside', () => {
  const local = { files: { command: 'node' } };
  const settings = [
    { mcp_servers: local },
    { projects: { '/app': { mcpServers: { 'my.mail': { url: 'x' } } } } },
  ];
  const [servers, onlyLocal] = [mcpServersIn(settings), mcpServersIn({ mcp: local })];
  const call = (mcp_server: string) => ({ ...APPROVAL, category: 'mcp_tool', mcp_server }) as const;
  const inside = ['files', 'my_mail', 'codex_apps'].map((name) => staysInside(call(name), servers));
  expect(inside).toEqual([true, false, false]);
  const unmarked = { ...APPROVAL, category: 'other' } as const;
  expect([servers, onlyLocal].map((each) => staysInside(unmarked, each, true))).toEqual([
    false,
    true,
  ]);
  expect(decideUnattended(unmarked, false).decision).toBe('deny');
});

test('it is refused where only the owner approves', async () => {
  const { submit } = await startAgentServer('codex', {
    env: { ...env, SERVERFS_AGENT_APPROVALS: 'owner' },
  });
  await expect(submit([], { unattended: true })).rejects.toThrow('OWNER_APPROVAL_REQUIRED');
});

test('a long answer is cut to what a client takes, and the rest comes in pages', async () => {
  const { run, call } = await startAgentServer('small');
  const view = await run([step.say('A "word".\n', 15_000)]);
  expect(JSON.stringify(view).length).toBeLessThan(60_000);
  expect(view).toMatchObject({ final_response_truncated: true, result: { retrievable: true } });
  const page = await call('read_agent_task_result', { task_id: view.task_id });
  expect(page.text.startsWith(view.final_response)).toBe(true);
  expect(Object.keys(page).at(-1)).toBe('text');
});
