import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { REJECTED_MODEL, script, step } from '../../support/model-endpoint.js';
import { always, setUp, usageOf } from '../harness.js';

const sayModel = script(step.say('{model}'));
const append = (text: string) => step.shell(`node -e "fs.appendFileSync('log', '${text}')"`);

describe.each([
  ['Claude', 'claude'],
  ['Qoder', 'qoder'],
] as const)('%s:', (title, name) => {
  test('a task reports its steps, drafts and usage, and ends with the final answer', async () => {
    const agent = await setUp(name);
    const file_path = join(agent.cwd, 'a');
    const task = await agent.run(
      script(
        step.note('Looking.'),
        step.write(file_path, '1'),
        step.shell('cp a b'),
        step.tool('Read', { file_path }),
        step.say('Done.'),
      ),
      always('approve_once'),
    );

    expect(task).toMatchObject({
      result: 'Done.',
      drafts: ['Looking.', 'Done.'],
      usage: usageOf(4),
    });
    expect(agent.read('b')).toBe('1');
    const tool_use_id = expect.any(String);
    expect(task.warnings).toEqual([]);
    expect(task.events).toEqual([
      { event: 'agent.message', text: 'Looking.' },
      {
        event: 'file_change.started',
        tool: 'Write',
        tool_use_id,
        input: { file_path, content: '1' },
      },
      { event: 'command.started', command: 'cp a b', tool_use_id },
      expect.objectContaining({ event: 'command.completed', tool_use_id, status: 'completed' }),
      { event: 'tool.started', tool: 'Read', tool_use_id, input: { file_path } },
      { event: 'agent.message', text: 'Done.' },
    ]);
    expect(task.approvals.slice(0, 2)).toMatchObject([
      {
        category: 'file_change',
        tool: 'Write',
        tool_input: { file_path },
        file_changes: [{ path: file_path, kind: 'write' }],
        available_decisions: ['approve_once', 'deny', 'cancel_task'],
      },
      { category: 'command', command_display: 'cp a b' },
    ]);
  });

  test('the model is passed, or unset for the native default, and continuation works', async () => {
    const agent = await setUp(name, () => ({ [name]: { model: 'configured' } }));
    expect((await agent.run(sayModel)).result).toBe('configured');

    const first = await agent.run(`Remember 4711.\n${sayModel}`, { model: 'vendor/odd-model:1' });
    expect(first.result).toBe('vendor/odd-model:1');

    const { sessionId } = first;
    const kept = await agent.run(sayModel, { resumeSessionId: sessionId });
    expect(kept).toMatchObject({ result: 'vendor/odd-model:1', sessionId, usage: usageOf(1) });
    expect(agent.endpoint.requests.at(-1)?.prompt).toContain('Remember 4711.');

    const changed = await agent.run(sayModel, { resumeSessionId: sessionId, model: 'other' });
    expect(changed).toMatchObject({ result: 'other', sessionId });
  });

  test('a rejected model fails the task, and the fallback in the settings is never tried', async () => {
    const agent = await setUp(name, () => ({ [name]: { fallbackModel: ['fallback'] } }));
    const task = agent.start('Hello.', { model: REJECTED_MODEL });
    await expect(task.session.result).rejects.toMatchObject({
      code: 'AGENT_PROVIDER_ERROR',
      message: expect.stringContaining(REJECTED_MODEL),
    });
    await task.close();
    expect(new Set(agent.models())).toEqual(new Set([REJECTED_MODEL]));
    expect(task.seen.drafts).toEqual([]);
  });

  test('an unknown session fails the task, and no new one is started', async () => {
    const agent = await setUp(name);
    const resumeSessionId = '7b0c2f0e-52b6-4f0c-9d53-0c6f1b6e8a11';
    await expect(agent.run('Hello.', { resumeSessionId })).rejects.toMatchObject({
      code: 'AGENT_PROVIDER_ERROR',
    });
    expect(agent.models()).toEqual([]);
  });

  test('being logged out names the command that mends it', async () => {
    const agent = await setUp(name, () => ({
      env: { ANTHROPIC_API_KEY: undefined },
      qoder: { standIn: { loggedOut: true } },
    }));
    await expect(agent.run('Hello.')).rejects.toThrow(/is not logged in\. Run `[a-z ]+ login`/);
  });

  test('approve_session covers the same command, and no other command or edit', async () => {
    const agent = await setUp(name);
    let isFirst = true;
    const { approvals } = await agent.run(
      script(append('x'), append('x'), append('y'), step.write(join(agent.cwd, 'a'), '')),
      {
        approve(approval) {
          const decision = isFirst ? 'approve_session' : 'deny';
          isFirst = false;
          return always(decision).approve(approval);
        },
      },
    );
    expect(approvals.map(({ tool }) => tool)).toEqual(['Bash', 'Bash', 'Write']);
    expect(approvals[0]).toMatchObject({
      available_decisions: expect.arrayContaining(['approve_session']),
      session_rules: [`Bash(${approvals[0]?.command_display})`],
    });
    expect([agent.files(), agent.read('log')]).toEqual([['log'], 'xx']);
  });

  test('an approval that gets no answer is denied, and cancel_task ends the turn', async () => {
    const agent = await setUp(name);
    const decisions = [undefined, { decision: 'cancel_task', granted_permission_ids: [] }] as const;
    let asked = 0;
    const run = agent.run(script(append('x'), append('y'), append('z')), {
      approve: async () => decisions[asked++],
    });
    await expect(run).rejects.toMatchObject({ code: 'AGENT_PROVIDER_ERROR' });
    expect([asked, agent.files()]).toEqual([2, []]);
  });

  test('a question reaches the user, and the answer reaches the model', async () => {
    const agent = await setUp(name);
    const task = await agent.run(script(step.ask('Which colour?'), step.say('{result}')), {
      ask: async () => [{ question_id: 'q0', selected_option_ids: ['Blue'], text: 'dark' }],
    });
    expect(task.questions).toEqual([
      {
        question_id: 'q0',
        prompt: 'Which colour?',
        options: [
          { option_id: 'Red', label: 'Red', description: 'Choose Red' },
          { option_id: 'Blue', label: 'Blue', description: 'Choose Blue' },
        ],
        multi_select: false,
        allow_free_text: true,
      },
    ]);
    expect(task.result).toContain('Blue, dark');
  });

  test('closing withdraws an open approval', async () => {
    const agent = await setUp(name);
    let signal!: AbortSignal;
    const task = agent.start(script(append('x')), {
      approve: (_, withdrawn) => once((signal = withdrawn), 'abort').then(() => undefined),
    });
    await task.until(() => task.seen.approvals.length);
    await task.close();
    expect([signal.aborted, agent.files()]).toEqual([true, []]);
  });

  test('closing stops the turn in the middle of a command', async () => {
    const agent = await setUp(name);
    const fifo = join(agent.cwd, 'running');
    execFileSync('mkfifo', [fifo]);
    const prompt = script(step.shell('echo > running; tail -f /dev/null'), append('x'));
    const task = agent.start(prompt, always('approve_once'));
    await readFile(fifo);
    await task.session.close();
    await expect(task.session.result).rejects.toThrow(title);
    expect(agent.files()).toEqual(['running']);
  });

  test('closing at once sends no prompt', async () => {
    const agent = await setUp(name);
    const task = agent.start('Hello.');
    await task.close();
    await expect(task.session.result).rejects.toMatchObject({
      code: 'AGENT_PROVIDER_DISCONNECTED',
    });
    expect(agent.models()).toEqual([]);
  });

  test('a CLI that goes away fails the task and leaves its last words', async () => {
    const agent = await setUp(name);
    const task = agent.start(script(step.note('So far.'), step.hang()));
    await task.until(() => task.seen.drafts.length);
    await task.kill();
    await expect(task.session.result).rejects.toMatchObject({
      code: 'AGENT_PROVIDER_DISCONNECTED',
    });
    expect(task.seen.drafts).toEqual(['So far.']);
    await task.close();
  });
});
