import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script, step } from '../../support/model-endpoint.js';
import { always, setUp } from '../harness.js';

const STOP = `echo '{"continue":false,"stopReason":"no shell here"}'`;

const withHook = (event: string, command: string) =>
  setUp('claude', () => ({
    claude: { hooks: { [event]: [{ hooks: [{ type: 'command', command }] }] } },
  }));

test.each([
  ['PreToolUse', STOP],
  ['PostToolUse', STOP],
  ['UserPromptSubmit', STOP],
  ['UserPromptSubmit', 'echo no shell here >&2; exit 2'],
])('a task that a %s hook ends with `%s` fails with the reason', async (event, command) => {
  const claude = await withHook(event, command);
  await expect(claude.run(script(step.shell('ls'), step.say('Done.')))).rejects.toMatchObject({
    code: 'AGENT_PROVIDER_ERROR',
    message: expect.stringContaining('no shell here'),
  });
});

test.each([
  ['Stop', STOP, 'provider_warning'],
  ['UserPromptSubmit', 'echo no shell here >&2; exit 1', 'hook_failed'],
])(
  'a %s hook that leaves the answer whole with `%s` is a warning',
  async (event, command, code) => {
    expect(await (await withHook(event, command)).run('Hello.')).toMatchObject({
      result: 'ok',
      warnings: [{ code, message: expect.stringContaining('no shell here') }],
    });
  },
);

test('an answer that the output limit splits arrives whole', async () => {
  const claude = await setUp('claude');
  const prompt = script(
    step.note('Looking.'),
    step.shell('ls'),
    step.cutOff('One, tw'),
    step.cutOff('o, thr'),
    step.say('ee.'),
  );
  expect((await claude.run(prompt)).result).toBe('One, two, three.');
});

test('an answer stays when a Stop hook asks for more', async () => {
  const more = script(step.shell('ls'), step.say('The tests pass.'));
  const claude = await setUp('claude', () => ({
    project: { more },
    claude: {
      hooks: {
        Stop: [
          { hooks: [{ type: 'command', command: 'cat more >&2 && rm more && exit 2; true' }] },
        ],
      },
    },
  }));
  const { result } = await claude.run(script(step.say('The report.')));
  expect(result).toBe('The report.\n\nThe tests pass.');
});

test('an answer stays when the agent then updates its to-do list', async () => {
  const claude = await setUp('claude');
  const tick = step.tool('TaskUpdate', { taskId: '1', status: 'completed' });
  const { result } = await claude.run(script(step.note('The report.'), tick, step.say('Done.')));
  expect(result).toBe('The report.\n\nDone.');
});

test('an answer stays in the draft when a later turn fails', async () => {
  const claude = await setUp('claude');
  const gate = claude.endpoint.gate();
  const { session, seen } = claude.start(script(gate.step, step.say('The report.')));
  await gate.reached;
  await session.steer(script(step.note('Looking.'), step.shell('ls'), step.fail(400)));
  gate.release();
  await expect(session.result).rejects.toThrow('400');
  expect(seen.drafts.at(-1)).toBe('The report.\n\nLooking.');
});

test('a reply that a safety filter stops is a warning', async () => {
  const claude = await setUp('claude');
  const { warnings } = await claude.run(script(step.refuse('Here is how'), step.say('I cannot.')));
  expect(warnings).toEqual([
    { code: 'provider_warning', message: expect.stringContaining('safeguards') },
  ]);
});

test("a call that the user's own rules refuse is a warning, and one that the user denies is not", async () => {
  const claude = await setUp('claude', () => ({
    claude: { permissions: { deny: ['Bash(rm:*)'] } },
  }));
  const task = await claude.run(script(step.shell('rm a'), step.shell('touch b')), always('deny'));
  expect(task.warnings).toEqual([
    { code: 'tool_refused', message: expect.stringContaining('rm a') },
  ]);
});

test('Claude can leave no schedule behind, and cannot move its work to a worktree', async () => {
  const claude = await setUp('claude', () => ({
    project: {
      '.claude/agents/apart.md':
        '---\nname: apart\ndescription: Works apart.\nisolation: worktree\n---\nHelp.',
    },
  }));
  const git = (...args: string[]) =>
    execFileSync('git', args, {
      cwd: claude.cwd,
      env: claude.providers.agentEnv,
      encoding: 'utf8',
    });
  git(
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--allow-empty',
    '-m',
    'Start',
  );
  const helper = { description: 'Help', prompt: script(step.shell('touch a')) };

  const { events } = await claude.run(
    script(
      step.tool('CronCreate', { cron: '* * * * *', prompt: 'Again.', durable: true }),
      step.tool('EnterWorktree', { name: 'apart' }),
      step.tool('Agent', { ...helper, isolation: 'worktree' }),
      step.tool('Agent', { ...helper, subagent_type: 'apart' }),
    ),
    always('approve_once'),
  );
  expect(events.filter(({ event }) => event === 'tool.failed')).toMatchObject([
    { tool: 'CronCreate' },
    { tool: 'EnterWorktree' },
    { tool: 'Agent', output: expect.stringContaining('without `isolation`') },
    { tool: 'Agent', output: expect.stringContaining('WorktreeCreate') },
  ]);
  expect(git('worktree', 'list').trim().split('\n')).toHaveLength(1);
  expect(existsSync(join(claude.cwd, '.claude/scheduled_tasks.json'))).toBe(false);
});

test('an approval of an edit names the file that would change, however the model spelt it', async () => {
  const claude = await setUp('claude', () => ({
    project: {
      notes: 'old',
      'a.ipynb': '{"cells":[{"id":"c","cell_type":"code","source":""}],"metadata":{}}',
    },
  }));
  const { approvals } = await claude.run(
    script(
      step.write('~/a', ''),
      step.write(' ../b', ''),
      step.tool('Read', { file_path: 'notes' }),
      step.tool('Edit', { file_path: 'notes', old_string: 'old', new_string: 'new' }),
      step.tool('Read', { file_path: 'a.ipynb' }),
      step.tool('NotebookEdit', { notebook_path: 'a.ipynb', cell_id: 'c', new_source: '1' }),
    ),
  );
  expect(approvals.map(({ file_changes }) => file_changes?.map(({ path }) => path))).toEqual([
    [join(claude.providers.home, 'a')],
    [join(claude.cwd, '../b')],
    [join(claude.cwd, 'notes')],
    [join(claude.cwd, 'a.ipynb')],
  ]);
});

test('an alias, and the model that it stands for, are no change of model', async () => {
  const claude = await setUp('claude');
  expect((await claude.run('Hello.', { model: 'sonnet[1m]' })).warnings).toEqual([]);
});

test('both parts of a split answer stay in the draft when the CLI goes away', async () => {
  const claude = await setUp('claude');
  const task = claude.start(script(step.cutOff('One, tw'), step.stall('o, thr')));
  await task.printed('"text":"o, thr"');
  await task.kill();
  await expect(task.session.result).rejects.toThrow('Claude');
  expect(task.seen.drafts.at(-1)).toBe('One, two, thr');
});

test('a retired model that the CLI replaces by itself is a warning', async () => {
  const claude = await setUp('claude');
  const { warnings } = await claude.run('Hello.', { model: 'claude-opus-4-1' });
  expect(warnings).toContainEqual({
    code: 'model_changed',
    message: expect.stringContaining(`${claude.models()[0]} in place of claude-opus-4-1`),
  });
});

test('an MCP server that fails to start is a warning', async () => {
  const mcpServers = { broken: { command: 'false' } };
  const claude = await setUp('claude', () => ({
    home: { '.claude.json': JSON.stringify({ mcpServers }) },
  }));
  expect((await claude.run('Hello.')).warnings).toEqual([
    { code: 'mcp_server_failed', message: expect.stringContaining('broken') },
  ]);
});
