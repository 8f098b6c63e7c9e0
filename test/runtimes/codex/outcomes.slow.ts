import { join } from 'node:path';
import { expect, test } from 'vitest';
import { definitions } from '../../../runtimes/codex/definition.js';
import { script, step } from '../../support/model-endpoint.js';
import { always, MCP_SERVER, review, setUp } from '../harness.js';
import { delegate } from './delegate.js';

// What Codex records when its user trusts the hook below.
const HOOK_HASH = 'sha256:280b497750b4bb8040fdbf68171fec69d80e174dbbe8a796065bba2fdcc56166';

const withPromptHook = (body: string) =>
  setUp('codex', (cwd) => ({
    project: { 'hook.sh': body },
    codex: `hooks.UserPromptSubmit = [{ hooks = [{ type = "command", command = "sh hook.sh" }] }]
hooks.state."${join(cwd, '../home/.codex/config.toml')}:user_prompt_submit:0:0".trusted_hash = "${HOOK_HASH}"`,
  }));

test.each([`echo '{"continue":false,"stopReason":"not today"}'`, 'echo not today >&2; exit 2'])(
  'a prompt that a hook stops with `%s` fails with the reason',
  async (body) => {
    await expect((await withPromptHook(body)).run('Hello.')).rejects.toMatchObject({
      code: 'AGENT_PROVIDER_ERROR',
      message: expect.stringContaining('not today'),
    });
  },
);

test('a hook that fails is a warning', async () => {
  expect(await (await withPromptHook('exit 1')).run('Hello.')).toMatchObject({
    result: 'ok',
    warnings: [{ code: 'hook_failed' }],
  });
});

test('an answer that is cut off fails the task, and stays as the draft', async () => {
  const task = (await setUp('codex')).start(script(step.cutOff('One, tw')));
  await expect(task.session.result).rejects.toThrow('max_output_tokens');
  expect(task.seen.drafts).toEqual(['One, tw']);
});

test('Codex cannot set itself a goal, in a new session, a continuation or a review', async () => {
  const codex = await setUp('codex', () => ({ codex: 'features.goals = true' }));
  const prompt = script(step.tool('create_goal', { objective: 'Five steps.' }, 'goals'));
  const first = await codex.run(prompt);
  const resumeSessionId = first.sessionId;
  const later = [
    await codex.run(prompt, { resumeSessionId }),
    await codex.run(prompt, { ...review, resumeSessionId }),
  ];
  for (const { result } of [first, ...later]) expect(result).toContain('unsupported call');
});

test('a subagent that Codex does not wait for is a warning', async () => {
  const codex = await setUp('codex');
  const [subagent, parent] = [codex.endpoint.gate(), codex.endpoint.gate()];
  const task = codex.start(script(delegate(subagent.step)[0]!, parent.step, step.say('Done.')));
  await subagent.reached;
  parent.release();
  await task.session.result;
  expect(task.seen.warnings).toEqual([
    { code: 'work_cut_short', message: expect.stringContaining('a subagent') },
  ]);
});

test('an approval shows the patch, up to a limit, and both ends of a move', async () => {
  const codex = await setUp('codex', () => ({ project: { old: 'a\n' } }));
  const move =
    '*** Begin Patch\n*** Update File: old\n*** Move to: ../new\n@@\n-a\n+b\n*** End Patch\n';
  const { approvals } = await codex.run(
    script(step.tool('apply_patch', move), step.write('big', 'A line.\n', 20_000)),
    always('deny'),
  );
  expect(approvals).toMatchObject([
    {
      file_changes: [
        { path: join(codex.cwd, 'old'), kind: 'move_from' },
        { path: join(codex.cwd, '../new'), kind: 'move_to' },
      ],
      patch: expect.stringContaining('-a\n+b\n'),
    },
    { patch: expect.stringMatching(/^[^]{16000}$/), patch_truncated: true },
  ]);
});

test('an MCP server that fails to start is a warning', async () => {
  const codex = await setUp('codex', () => ({ codex: 'mcp_servers.broken.command = "false"' }));
  const task = codex.start(script(step.hang()));
  await task.until(() => task.seen.warnings.length);
  expect(task.seen.warnings[0]).toEqual({
    code: 'mcp_server_failed',
    message: expect.stringContaining('broken'),
  });
});

test('by default, a task waits for a required MCP server that takes 11 s to start', async () => {
  const codex = await setUp('codex', (cwd) => ({
    settings: {
      requestTimeoutMs: Number(definitions[0]!.settings!.requestTimeoutMs!.default) * 1000,
    },
    codex: `mcp_servers.slow = { command = "sh", args = ["-c", "sleep 11; exec node ${MCP_SERVER} ${cwd}/up"], required = true }`,
  }));
  expect([(await codex.run('Hello.')).result, codex.files()]).toEqual(['ok', ['up']]);
});

test("the reason for a subagent's denial reaches the agent that started it", async () => {
  const codex = await setUp('codex');
  const task = await codex.run(script(...delegate(step.escalate('touch a'))), {
    approve: async () => ({ decision: 'deny', granted_permission_ids: [], reason: 'Use b.' }),
  });
  // The reason ends the agent's wait, so it may answer while its subagent still runs.
  expect(task.warnings.filter(({ code }) => code !== 'work_cut_short')).toEqual([]);
  expect(codex.endpoint.requests.some(({ prompt }) => prompt.includes('Use b.'))).toBe(true);
});
