import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REJECTED_MODEL, script, step } from '../../support/model-endpoint.js';
import { scratch } from '../../support/scratch.js';
import { always, setUp, usageOf } from '../harness.js';

const WRITABLE = 'sandbox_mode = "workspace-write"';
const sayModel = script(step.say('{model}'));

test('a task reports its steps, drafts and usage, and ends with the final answer', async () => {
  const codex = await setUp('codex', () => ({ codex: WRITABLE }));
  const task = await codex.run(
    script(
      step.note('Looking.'),
      step.shell('echo 1 > a'),
      step.write('b', '2\n'),
      step.say('Done.'),
    ),
  );

  expect(task).toMatchObject({ result: 'Done.', drafts: ['Looking.', 'Done.'], usage: usageOf(3) });
  expect([codex.read('a'), codex.read('b')]).toEqual(['1\n', '2\n']);
  expect(task.events).toContainEqual({ event: 'turn.started' });
  expect(task.warnings).toEqual([]);
  const completed = task.events.filter(({ event }) => event === 'item.completed');
  expect(completed).toMatchObject([
    { type: 'userMessage' },
    { type: 'agentMessage', text: 'Looking.', phase: 'commentary' },
    { type: 'commandExecution', cwd: codex.cwd, status: 'completed', exit_code: 0 },
    { type: 'fileChange', changes: [{ path: join(codex.cwd, 'b'), diff: '2\n' }] },
    { type: 'agentMessage', text: 'Done.', phase: 'final_answer' },
  ]);
  expect(JSON.stringify(task.events)).not.toContain('MODEL-SCRIPT');
});

test('Codex: start and resume, each with and without a model', async () => {
  const codex = await setUp('codex', () => ({ codex: `model = "configured"\n${WRITABLE}` }));
  expect((await codex.run(sayModel)).result).toBe('configured');

  const first = await codex.run(`Remember 4711.\n${sayModel}`, { model: 'vendor/Odd model:1' });
  expect(first.result).toBe('vendor/Odd model:1');

  const { sessionId } = first;
  const kept = await codex.run(sayModel, { resumeSessionId: sessionId });
  expect(kept).toMatchObject({ result: 'vendor/Odd model:1', sessionId, usage: usageOf(1) });
  expect(codex.endpoint.requests.at(-1)?.prompt).toContain('Remember 4711.');

  const changed = await codex.run(sayModel, { resumeSessionId: sessionId, model: 'other' });
  expect(changed).toMatchObject({ result: 'other', sessionId });
});

test('a continuation works in its own folder', async () => {
  const codex = await setUp('codex', () => ({ codex: WRITABLE, project: { 'sub/keep': '' } }));
  const { sessionId } = await codex.run('Hello.');
  const cwd = join(codex.cwd, 'sub');
  await codex.run(script(step.shell('echo 1 > a')), { resumeSessionId: sessionId, cwd });
  expect(codex.read('sub/a')).toBe('1\n');
});

test.each([
  ['sandbox_mode = "danger-full-access"', 'sandbox_mode = "read-only"', false],
  ['sandbox_mode = "danger-full-access"', '', false],
  ['', WRITABLE, true],
])('a session begun under %j goes on under %j', async (then, now, writes) => {
  const codex = await setUp('codex', () => ({ codex: `${then} # here` }));
  const { sessionId } = await codex.run('Hello.');
  const file = codex.providers.settingsFiles.codex;
  const original = readFileSync(file, 'utf8');
  const changed = original.replace(`${then} # here`, now);
  writeFileSync(file, changed);

  await codex.run(script(step.shell('touch a')), { resumeSessionId: sessionId });
  expect(existsSync(join(codex.cwd, 'a'))).toBe(writes);
  expect(readFileSync(file, 'utf8')).toBe(changed);
  writeFileSync(file, original);
});

test.each([
  ['trusts', 'trusted', 'of-project'],
  ['distrusts', 'untrusted', 'of-user'],
  ['has not judged', undefined, 'of-user'],
])('a project that the user %s stays that way', async (_, trust, model) => {
  const codex = await setUp('codex', (cwd) => ({
    codex: `model = "of-user"\n${WRITABLE}\n${trust ? `projects."${cwd}".trust_level = "${trust}"` : ''}`,
    project: { '.codex/config.toml': 'model = "of-project"' },
  }));
  const task = await codex.run(script(step.shell('touch a'), step.say('{model}')), always('deny'));
  expect(task.result).toBe(model);
  expect(task.approvals).toHaveLength(trust === 'untrusted' ? 1 : 0);
});

test('a rejected model fails the task, and no other model is tried', async () => {
  const codex = await setUp('codex');
  const task = codex.start('Hello.', { model: REJECTED_MODEL });
  await expect(task.session.result).rejects.toMatchObject({
    code: 'AGENT_PROVIDER_ERROR',
    message: expect.stringContaining(`${REJECTED_MODEL} does not exist`),
  });
  expect(task.seen.events.at(-1)).toMatchObject({ event: 'provider.error', will_retry: false });
  expect(codex.models()).toEqual([REJECTED_MODEL]);
});

test('an unknown session fails the task, and no new one is started', async () => {
  const codex = await setUp('codex');
  const resumeSessionId = '01a2ade7-4e51-7762-9650-6ea1bef6a02a';
  await expect(codex.run('Hello.', { resumeSessionId })).rejects.toMatchObject({
    code: 'AGENT_PROVIDER_ERROR',
  });
  expect(codex.models()).toEqual([]);
});

test('a refused login names the command that mends it', async () => {
  const codex = await setUp('codex');
  await expect(codex.run(script(step.fail(401)))).rejects.toThrow('Run `codex login`');
});

test('an endpoint that is down shows as an error that Codex will retry', async () => {
  const codex = await setUp('codex');
  await codex.endpoint.close();
  const task = codex.start('Hello.');
  await task.until(() => task.seen.events.at(-1)?.event === 'provider.error');
  expect(task.seen.events.at(-1)).toMatchObject({ will_retry: true });
  await task.close();
});

test('a message joins the running turn, and is refused after it', async () => {
  const codex = await setUp('codex');
  const gate = codex.endpoint.gate();
  const { session } = codex.start(script(gate.step, step.say('First.')));
  await gate.reached;
  await session.steer(script(step.say('Steered.')));
  gate.release();

  expect(await session.result).toBe('Steered.');
  await expect(session.steer('Late.')).rejects.toMatchObject({ code: 'AGENT_PROVIDER_ERROR' });
});

test('a question that does not wait for its answer is a warning, and part of the result', async () => {
  const codex = await setUp('codex');
  const questions = [{ title: 'Which colour?', options: ['Red', 'Blue'] }];
  const task = await codex.run(
    script(
      step.note('Working.'),
      step.tool('request_user_input_async', { questions }),
      step.say('I wait for your answer above.'),
    ),
  );
  expect(task).toMatchObject({
    result: 'Which colour?\n- Red\n- Blue\n\nI wait for your answer above.',
    warnings: [{ code: 'question_asked', message: expect.stringContaining('Which colour?') }],
    questions: [],
  });
  expect(task.events).toContainEqual(expect.objectContaining({ questions }));
});

test.each([
  ['during the turn', step.hang()],
  ['after the turn', step.say('Left running.')],
])('closing %s ends a running command and leaves no stray folders', async (_, last) => {
  const fifo = join(scratch(), 'running');
  execFileSync('mkfifo', [fifo]);
  const codex = await setUp('codex', () => ({
    codex: `${WRITABLE}\nsandbox_workspace_write.writable_roots = ["${join(fifo, '..')}"]`,
  }));
  const cmd = `echo > ${fifo}; sleep 600`;
  const yield_time_ms = last.do === 'say' ? 1 : 30_000;
  const task = codex.start(script(step.tool('exec_command', { cmd, yield_time_ms }), last));
  await readFile(fifo);
  if (last.do === 'say') await task.session.result;
  expect(codex.files()).toContain('.codex');
  const cutShort = { code: 'work_cut_short', message: expect.stringContaining('sleep 600') };
  expect(task.seen.warnings).toEqual(last.do === 'say' ? [cutShort] : []);

  await task.close();
  expect(codex.files()).toEqual([]);
});

test('a folder of a protected name stays if it was there before, or holds something', async () => {
  const codex = await setUp('codex');
  mkdirSync(join(codex.cwd, '.aws'));
  await codex.run(script(step.escalate('mkdir .agents; touch .agents/a')), always('approve_once'));
  expect(codex.files()).toEqual(['.agents', '.aws']);
});

test('closing at once sends no prompt', async () => {
  const codex = await setUp('codex');
  const task = codex.start('Hello.');
  await task.close();
  await expect(task.session.result).rejects.toMatchObject({ code: 'AGENT_PROVIDER_DISCONNECTED' });
  expect(codex.models()).toEqual([]);
});

test('a Codex that goes away fails the task and leaves its last words', async () => {
  const codex = await setUp('codex');
  const task = codex.start(script(step.note('So far.'), step.hang()));
  await task.until(() => task.seen.drafts.length);
  await task.kill();
  await expect(task.session.result).rejects.toMatchObject({ code: 'AGENT_PROVIDER_DISCONNECTED' });
  expect(task.seen.drafts).toEqual(['So far.']);
  await task.close();
});

test('a message that was cut off is kept as the draft', async () => {
  const codex = await setUp('codex');
  const task = codex.start(script(step.note('One.'), step.stall('Half a')));
  await task.printed('"delta":"Half a"');
  await task.close();
  expect(task.seen.drafts).toEqual(['One.', 'Half a']);
});

test('a large answer arrives whole, unless it is over the message limit', async () => {
  const big = script(step.say('é😀', 60_000));
  expect((await (await setUp('codex')).run(big)).result).toBe('é😀'.repeat(60_000));

  const limited = await setUp('codex', () => ({ settings: { maxMessageBytes: 20_000 } }));
  await expect(limited.run(big)).rejects.toThrow('Raise codex.max_message_bytes');
});

test('the configured home is the one that Codex reads', async () => {
  const other = await setUp('codex', () => ({ codex: 'model = "of-other-home"' }));
  const home = scratch({ 'config.toml': readFileSync(other.providers.settingsFiles.codex) });
  const codex = await setUp('codex', () => ({ settings: { home } }));
  expect((await codex.run(sayModel)).result).toBe('of-other-home');
});
