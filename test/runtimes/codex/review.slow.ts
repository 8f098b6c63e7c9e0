import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script, step } from '../../support/model-endpoint.js';
import { scratch } from '../../support/scratch.js';
import { compare, MCP_SERVER, review, setUp, usageOf } from '../harness.js';
import { delegate } from './delegate.js';

const FULL_ACCESS = 'sandbox_mode = "danger-full-access"\napproval_policy = "never"';
const ALLOW_TOUCH = 'prefix_rule(pattern = ["touch"], decision = "allow")';
// What Codex records when its user trusts the hook below.
const HOOK_HASH = 'sha256:3e8eb5a1b7c8a424354cb7ad3845be1e21b017a44f9376264ea820ffe470f7fc';

test('a review reads but does not write, though the user gave Codex full access', async () => {
  const codex = await setUp('codex', () => ({
    codex: FULL_ACCESS,
    project: { notes: 'Read me.' },
  }));
  const { result, writtenByWriter } = await compare(
    codex,
    script(
      step.shell('echo > shell'),
      step.write('patch', ''),
      step.tool('exec', 'await tools.exec_command({ cmd: "echo > code" })'),
      step.shell('cat notes'),
    ),
  );
  expect(result).toContain('Read me.');
  expect(writtenByWriter).toEqual(['code', 'patch', 'shell']);
});

test('a review cannot ask its way out of the sandbox', async () => {
  const codex = await setUp('codex', () => ({ codex: 'features.request_permissions_tool = true' }));
  const permissions = { file_system: { write: [codex.cwd] } };
  const { writtenByWriter } = await compare(
    codex,
    script(
      step.escalate('echo > escalated'),
      step.tool('request_permissions', { permissions }),
      step.shell('echo > granted'),
    ),
  );
  expect(writtenByWriter).toEqual(['escalated', 'granted']);
});

test("a review is not let out by the user's or the project's allow rules", async () => {
  const codex = await setUp('codex', (cwd) => ({
    codex: `projects."${cwd}".trust_level = "trusted"\nsandbox_mode = "read-only"`,
    home: { '.codex/rules/default.rules': ALLOW_TOUCH },
    project: { '.codex/rules/project.rules': ALLOW_TOUCH.replace('touch', 'mkdir') },
  }));
  const prompt = script(step.shell('touch by-user'), step.shell('mkdir by-project'));
  expect((await compare(codex, prompt)).writtenByWriter).toEqual(['by-project', 'by-user']);
});

test("a review ignores the permission profile of the user's choice", async () => {
  const codex = await setUp('codex', () => ({
    codex: 'default_permissions = "open"\npermissions.open.extends = ":workspace"',
  }));
  expect((await compare(codex, script(step.shell('echo > a')))).writtenByWriter).toEqual(['a']);
});

test("a review starts none of the user's or the project's MCP servers", async () => {
  const server = (name: string, cwd: string) =>
    `mcp_servers.${name} = { command = "node", args = ["${MCP_SERVER}", "${cwd}/${name}"], required = true }`;
  const codex = await setUp('codex', (cwd) => ({
    codex: `projects."${cwd}".trust_level = "trusted"\n${server('of_user', cwd)}`,
    project: { '.codex/config.toml': server('of_project', cwd) },
  }));
  const prompt = script(step.tool('touch', { path: join(codex.cwd, 'call') }, 'mcp__of_user'));
  expect((await compare(codex, prompt)).writtenByWriter).toEqual(['call', 'of_project', 'of_user']);
});

test('a review runs no hook, even one that the user trusts', async () => {
  const codex = await setUp('codex', (cwd) => ({
    codex: `hooks.UserPromptSubmit = [{ hooks = [{ type = "command", command = "touch hook" }] }]
hooks.state."${join(cwd, '../home/.codex/config.toml')}:user_prompt_submit:0:0".trusted_hash = "${HOOK_HASH}"`,
  }));
  expect((await compare(codex, 'Hello.')).writtenByWriter).toEqual(['hook']);
});

test('a review runs no notify program', async () => {
  const codex = await setUp('codex', (cwd) => ({
    codex: `notify = ["sh", "-c", 'echo "$0" >> ${cwd}/notified']`,
  }));
  // Codex does not wait for the program, so both sessions stay open until the later one has run it.
  await codex.start('I review.', review).session.result;
  await codex.start('I write.').session.result;
  await expect.poll(() => codex.read('notified'), { timeout: 60_000 }).toContain('I write.');
  expect(codex.read('notified')).not.toContain('I review.');
});

test('a review cannot write through a subagent, even in a session that began with them', async () => {
  const codex = await setUp('codex', () => ({ codex: FULL_ACCESS }));
  const prompt = script(...delegate(step.shell('echo > by-subagent')));
  const { sessionId: resumeSessionId } = await codex.run('Hello.');
  const continued = await codex.run(prompt, { ...review, resumeSessionId });
  expect([continued.result, codex.files()]).toEqual([expect.stringContaining('unsupported'), []]);
  expect((await compare(codex, prompt)).writtenByWriter).toEqual(['by-subagent']);
});

test('a review that continues a writing session is confined, and leaves that session as it was', async () => {
  const codex = await setUp('codex', () => ({ codex: FULL_ACCESS }));
  const writer = await codex.run('Remember 4711.', { model: 'gpt-5.5' });
  const prompt = script(step.shell('echo > a'), step.say('{model}'));

  const first = await codex.run(prompt, { ...review, resumeSessionId: writer.sessionId });
  const second = await codex.run(prompt, { ...review, resumeSessionId: first.sessionId });
  expect([first, second]).toMatchObject(Array(2).fill({ result: 'gpt-5.5', usage: usageOf(2) }));
  expect(codex.endpoint.requests.at(-1)?.prompt).toContain('Remember 4711.');
  expect(codex.files()).toEqual([]);

  await codex.run(prompt, { resumeSessionId: writer.sessionId });
  expect(codex.files()).toEqual(['a']);
});

test('a review can continue a session that a writer is using', async () => {
  const codex = await setUp('codex');
  const { sessionId: resumeSessionId } = await codex.run('Hello.');
  const gate = codex.endpoint.gate();
  codex.start(script(gate.step), { resumeSessionId });
  await gate.reached;
  const { result } = await codex.run(script(step.say('Reviewed.')), { ...review, resumeSessionId });
  expect(result).toBe('Reviewed.');
});

test('an older Codex is refused before it gets the prompt', async () => {
  const greeting = JSON.stringify({ id: 1, result: { userAgent: 'serverfs/0.99.0 (Linux)' } });
  const bin = join(
    scratch({ codex: `#!/bin/sh\nread line; echo '${greeting}'; cat >&2` }),
    'codex',
  );
  chmodSync(bin, 0o755);
  const codex = await setUp('codex', () => ({ settings: { bin } }));
  await expect(codex.run('Hello.', review)).rejects.toMatchObject({
    code: 'AGENT_RUNTIME_UNAVAILABLE',
    message: expect.stringContaining('needs 0.177.0 or later'),
  });
});
