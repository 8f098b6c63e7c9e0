import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { approveMcpTool } from '../../../runtimes/codex/approvals.js';
import { askQuestions } from '../../../runtimes/codex/ask-questions.js';
import { script, step } from '../../support/model-endpoint.js';
import { always, MCP_SERVER, setUp, usageOf } from '../harness.js';
import { delegate } from './delegate.js';

const append = step.escalate('tee -a log < input');
const withInput = () => ({ project: { input: 'x' } });

test.each([
  ['approve_once', 2, 'xx'],
  ['approve_session', 1, 'xx'],
  ['deny', 2, undefined],
] as const)(
  '%s of a command that is run twice is asked for %i times',
  async (decision, asked, log) => {
    const codex = await setUp('codex', withInput);
    const { approvals } = await codex.run(script(append, append), always(decision));

    expect(approvals).toHaveLength(asked);
    expect(approvals[0]).toMatchObject({
      category: 'command',
      command_display: expect.stringContaining('tee -a log < input'),
      relative_cwd: codex.cwd,
      reason: 'May I run it?',
      available_decisions: ['approve_once', 'approve_session', 'deny', 'cancel_task'],
    });
    expect(codex.files().includes('log') ? codex.read('log') : undefined).toBe(log);
  },
);

test('an approval that gets no answer is denied, and cancel_task ends the turn', async () => {
  const codex = await setUp('codex', withInput);
  expect((await codex.run(script(append))).result).toContain('rejected');
  await expect(codex.run(script(append), always('cancel_task'))).rejects.toThrow('interrupted');
  expect(codex.files()).toEqual(['input']);
});

test('two approvals can be open at once, and each gets its own answer', async () => {
  const codex = await setUp('codex');
  const task = codex.start(
    script(step.together(step.escalate('touch yes'), step.escalate('touch no'))),
    {
      async approve(approval) {
        await task.until(() => task.seen.approvals.length === 2);
        return always(approval.command_display?.includes('yes') ? 'approve_once' : 'deny').approve(
          approval,
        );
      },
    },
  );
  await task.session.result;
  expect(codex.files()).toEqual(['yes']);
});

test("an MCP server's own form is declined before anyone sees it", async () => {
  const form = { serverName: 'files', mode: 'form', message: 'Your password?', _meta: null };
  expect(await approveMcpTool(form, always('approve_once').approve)).toEqual({ action: 'decline' });
});

test('closing withdraws an open approval', async () => {
  const codex = await setUp('codex', withInput);
  let signal!: AbortSignal;
  const task = codex.start(script(append), {
    approve: (_, withdrawn) => once((signal = withdrawn), 'abort').then(() => undefined),
  });
  await task.until(() => task.seen.approvals.length);
  await task.close();
  expect(signal.aborted).toBe(true);
  expect(codex.files()).toEqual(['input']);
});

test("a subagent's approval reaches the user and its tokens count, but its answer is not the task's", async () => {
  const codex = await setUp('codex', withInput);
  const task = await codex.run(
    script(...delegate(append, step.say('Of the subagent.')), step.say('Of the task.')),
    always('approve_once'),
  );
  expect(task).toMatchObject({ drafts: ['Of the task.'], approvals: [{ category: 'command' }] });
  expect(task.usage).toEqual(usageOf(codex.endpoint.requests.length));
  expect(codex.read('log')).toBe('x');
});

test('the approval of a patch names its files', async () => {
  const codex = await setUp('codex');
  const task = await codex.run(script(step.write('a', '1\n')), always('approve_session'));
  expect(task.approvals).toMatchObject([
    { category: 'file_change', file_changes: [{ path: join(codex.cwd, 'a'), kind: 'add' }] },
  ]);
  expect(codex.read('a')).toBe('1\n');
});

test.each([
  ['fileSystem', ['a']],
  ['network', []],
])('of the permissions asked for, only %s is granted', async (granted, files) => {
  const codex = await setUp('codex', () => ({ codex: 'features.request_permissions_tool = true' }));
  const permissions = { network: { enabled: true }, file_system: { write: [codex.cwd] } };
  const { approvals } = await codex.run(
    script(step.tool('request_permissions', { permissions }), step.shell('touch a')),
    { approve: async () => ({ decision: 'approve_once', granted_permission_ids: [granted] }) },
  );
  expect(approvals).toMatchObject([
    {
      category: 'provider_permission',
      requested_permissions: [{ permission_id: 'network' }, { permission_id: 'fileSystem' }],
    },
  ]);
  expect(codex.files()).toEqual(files);
});

test('a call of an MCP tool is approved like anything else', async () => {
  const codex = await setUp('codex', (cwd) => ({
    codex: `mcp_servers.files = { command = "node", args = ["${MCP_SERVER}", "${cwd}/../up"], required = true }`,
  }));
  const touch = (file: string) => step.tool('touch', { path: join(codex.cwd, file) }, 'mcp__files');
  const decisions = ['deny', 'approve_once', 'approve_session'] as const;
  let asked = 0;
  const { approvals } = await codex.run(script(...['a', 'b', 'c', 'd'].map(touch)), {
    approve: (approval) => always(decisions[asked++]!).approve(approval),
  });

  expect(approvals).toHaveLength(3);
  expect(approvals[0]).toMatchObject({
    category: 'mcp_tool',
    tool_input: { path: join(codex.cwd, 'a') },
    available_decisions: expect.arrayContaining(['approve_session']),
  });
  expect(codex.files()).toEqual(['b', 'c', 'd']);
});

test('a question reaches the user, and the labels and text of the answer reach the model', async () => {
  const codex = await setUp('codex');
  const task = await codex.run(script(step.ask('Which colour?'), step.say('{result}')), {
    ask: async () => [{ question_id: 'choice', selected_option_ids: ['opt_0_1'], text: 'dark' }],
  });
  expect(task.questions).toEqual([
    {
      question_id: 'choice',
      prompt: 'Which colour?',
      options: [
        { option_id: 'opt_0_0', label: 'Red', description: 'Choose Red' },
        { option_id: 'opt_0_1', label: 'Blue', description: 'Choose Blue' },
      ],
      multi_select: false,
      allow_free_text: true,
    },
  ]);
  expect(JSON.parse(task.result)).toEqual({ answers: { choice: { answers: ['Blue', 'dark'] } } });
});

test('a question for a secret is refused before anyone sees it', async () => {
  const questions = [{ id: 'key', question: 'Your password?', isSecret: true }];
  await expect(askQuestions({ questions }, async () => [])).rejects.toThrow('secrets');
});
