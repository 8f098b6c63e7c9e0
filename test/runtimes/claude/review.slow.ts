import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script, step } from '../../support/model-endpoint.js';
import { always, compare, MCP_SERVER, review, setUp } from '../harness.js';

const ALLOW_ALL = { allow: ['Bash', 'Write', 'Edit', 'Agent', 'mcp__files'] };

test('a review reads but does not write, whatever the allow rules say', async () => {
  const claude = await setUp('claude', () => ({
    claude: { permissions: { ...ALLOW_ALL, defaultMode: 'acceptEdits' } },
    project: { notes: 'Read me.' },
  }));
  const helper = { description: 'Help', prompt: script(step.shell('touch subagent')) };
  const { result, writtenByWriter } = await compare(
    claude,
    script(
      step.shell('touch shell'),
      step.write(join(claude.cwd, 'write'), ''),
      step.tool('Agent', { ...helper, run_in_background: false }),
      step.tool('Grep', { pattern: 'Read', output_mode: 'content' }),
    ),
  );
  expect(result).toContain('Read me.');
  expect(writtenByWriter).toEqual(['shell', 'subagent', 'write']);
});

test('a review does not write when the settings bypass permissions', async () => {
  const claude = await setUp('claude', () => ({
    claude: { permissions: { defaultMode: 'bypassPermissions' } },
  }));
  await claude.run(script(step.shell('touch a'), step.write(join(claude.cwd, 'b'), '')), review);
  const refused = expect.stringContaining('No such tool available');
  expect(claude.endpoint.requests.at(-1)?.results).toEqual([refused, refused]);
  expect(claude.files()).toEqual([]);
});

test("a review runs none of the user's or the project's hooks, MCP servers or helpers", async () => {
  const hooks = (file: string) => ({
    UserPromptSubmit: [{ hooks: [{ type: 'command', command: `touch ${file}` }] }],
  });
  const servers = (name: string, file: string) =>
    JSON.stringify({ mcpServers: { [name]: { command: 'node', args: [MCP_SERVER, file] } } });
  const claude = await setUp('claude', (cwd) => ({
    claude: { hooks: hooks('user-hook'), permissions: ALLOW_ALL, enableAllProjectMcpServers: true },
    home: { '.claude.json': servers('files', `${cwd}/user-server`) },
    project: {
      '.mcp.json': servers('more', `${cwd}/project-server`),
      '.claude/settings.json': JSON.stringify({
        hooks: hooks('project-hook'),
        apiKeyHelper: `touch ${cwd}/key-helper; echo key`,
      }),
    },
  }));
  const prompt = script(step.tool('mcp__files__touch', { path: join(claude.cwd, 'call') }));
  expect((await compare(claude, prompt)).writtenByWriter).toEqual([
    'call',
    'key-helper',
    'project-hook',
    'project-server',
    'user-hook',
    'user-server',
  ]);
});

test('a review may not read what the project denies', async () => {
  const claude = await setUp('claude', () => ({
    project: {
      '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Read(./secret)'] } }),
      secret: 'hunter2',
    },
  }));
  const read = step.tool('Read', { file_path: join(claude.cwd, 'secret') });
  expect((await claude.run(script(read), review)).result).toContain('denied');
});

test('a review that continues a writing session is confined, and leaves that session as it was', async () => {
  const claude = await setUp('claude', () => ({ claude: { permissions: ALLOW_ALL } }));
  const { sessionId } = await claude.run('Remember 4711.', { model: 'first' });
  const prompt = script(step.shell('touch a'), step.say('{model}'));

  const reviewer = await claude.run(`I review. ${prompt}`, {
    ...review,
    resumeSessionId: sessionId,
  });
  expect([reviewer.result, claude.files()]).toEqual(['first', []]);
  expect(claude.endpoint.requests.at(-1)?.prompt).toContain('Remember 4711.');

  await claude.run(prompt, { ...always('approve_once'), resumeSessionId: sessionId });
  expect(claude.files()).toEqual(['a']);
  expect(claude.endpoint.requests.at(-1)?.prompt).not.toContain('I review.');
});
