import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script, step } from '../../support/model-endpoint.js';
import { scratch } from '../../support/scratch.js';
import { always, discover, setUp, usageOf } from '../harness.js';

test('Claude: discovery is unsupported, without inference or settings changes', async () => {
  const claude = await setUp('claude');
  expect(claude.runtime.discovery).toEqual({ scope: 'unsupported', source: 'claude_code' });
  expect(claude.endpoint.requests).toEqual([]);
});

test('Claude: the opt-in catalog lists its aliases, without inference or settings changes', async () => {
  const claude = await setUp('claude', () => ({ settings: { catalog: true } }));
  const { models } = await discover(claude.runtime);
  expect(claude.runtime.discovery.scope).toBe('runtime_catalog');
  expect(models).toContainEqual({
    id: 'sonnet',
    display_name: expect.any(String),
    description: expect.any(String),
    is_default: null,
    reasoning: { supported: expect.arrayContaining(['low']) },
  });
  expect(claude.endpoint.requests).toEqual([]);
});

test("a task has Claude Code's own system prompt, and the project's instructions and rules", async () => {
  const claude = await setUp('claude', () => ({
    project: {
      'CLAUDE.md': 'Indent with tabs.',
      '.claude/settings.local.json': JSON.stringify({ permissions: { allow: ['Bash(node:*)'] } }),
    },
  }));
  const { approvals } = await claude.run(script(step.shell(`node -e "fs.mkdirSync('a')"`)));
  const { body, prompt } = await claude.endpoint.request();
  expect(JSON.stringify(JSON.parse(body).system).length).toBeGreaterThan(2000);
  expect(prompt).toContain('Indent with tabs.');
  expect(approvals).toEqual([]);
  expect(claude.files()).toContain('a');
});

test.each(['workspace-write', 'review'] as const)(
  'in %s, a slash command is text for the model, and changes no setting',
  async (profile) => {
    const claude = await setUp('claude');
    await claude.run('/config theme=light', { profile });
    expect(claude.endpoint.requests[0]?.prompt).toContain('/config theme=light');
  },
);

test('a message that was cut off is kept as the draft', async () => {
  const claude = await setUp('claude');
  const task = claude.start(script(step.stall('Half a')));
  await task.printed('Half a"}');
  await task.kill();
  await expect(task.session.result).rejects.toThrow('Claude');
  expect(task.seen.drafts).toEqual(['Half a']);
});

test('a message sent during a tool call joins the turn', async () => {
  const claude = await setUp('claude');
  const task = claude.start(script(step.shell('touch a'), step.say('Done.')), {
    async approve(approval) {
      await task.session.steer('Mind the tests.');
      return always('approve_once').approve(approval);
    },
  });
  expect(await task.session.result).toBe('Done.');
  expect(claude.endpoint.requests).toHaveLength(2);
  expect(claude.endpoint.requests[1]?.body).toContain('Mind the tests.');
});

test('a message sent during the last reply gets a turn of its own, and the result has both answers', async () => {
  const claude = await setUp('claude');
  const gate = claude.endpoint.gate();
  const { session, seen } = claude.start(script(gate.step, step.say('First.')));
  await gate.reached;
  await session.steer(script(step.say('Steered.')));
  gate.release();

  expect(await session.result).toBe('First.\n\nSteered.');
  expect(seen).toMatchObject({ drafts: ['First.', 'First.\n\nSteered.'], usage: usageOf(2) });
  await expect(session.steer('Late.')).rejects.toMatchObject({ code: 'AGENT_TASK_NOT_ACTIVE' });
});

test('a failed request shows as an error that Claude will retry', async () => {
  const claude = await setUp('claude', () => ({ env: { CLAUDE_CODE_MAX_RETRIES: '9' } }));
  const task = claude.start(script(step.fail(500)));
  await task.until(() => task.seen.events.length);
  expect(task.seen.events[0]).toEqual({
    event: 'provider.error',
    message: expect.stringContaining('HTTP 500'),
    will_retry: true,
  });
  await task.close();
});

test('an @path in the prompt reads no file', async () => {
  const claude = await setUp('claude');
  const outside = join(scratch({ 'secret.txt': 'CONTENT-OF-THE-FILE' }), 'secret.txt');
  await claude.run(`see @${outside}`);
  expect(claude.endpoint.requests[0]?.body).toContain(outside);
  expect(claude.endpoint.requests[0]?.body).not.toContain('CONTENT-OF-THE-FILE');
});

test('a task waits for its subagent, and is offered only tools whose effects stay in the task', async () => {
  const claude = await setUp('claude');
  const helper = { description: 'Help', prompt: script(step.say('The subagent has finished.')) };
  const task = claude.start(script(step.tool('Agent', helper), step.say('{result}')));
  expect(await task.session.result).toContain('The subagent has finished.');
  const { tools } = JSON.parse(claude.endpoint.requests[0]!.body);
  expect(JSON.stringify(tools)).not.toContain('"run_in_background"');
  // If a newer CLI adds a tool, decide whether it belongs in `ESCAPING_TOOLS`.
  expect(JSON.parse(/"tools":(\[.*?\])/.exec(task.output())![1]!)).toEqual([
    'Task',
    'AskUserQuestion',
    'Bash',
    'Edit',
    'EnterPlanMode',
    'ExitPlanMode',
    'NotebookEdit',
    'Read',
    'ReportFindings',
    'Skill',
    'TaskStop',
    'ToolSearch',
    'WebFetch',
    'WebSearch',
    'Write',
  ]);
});
