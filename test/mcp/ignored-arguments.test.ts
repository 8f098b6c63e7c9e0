import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { connectBridge } from '../../bridge/socket/client.js';
import { callTool } from '../../mcp/call-tool.js';
import type { Tool } from '../../mcp/tool.js';
import { createToolTable } from '../../mcp/tool-table.js';
import { serveSettings } from '../settings/read.js';
import { memoryLog } from '../support/memory-log.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';

const NEVER = new AbortController().signal;

/** The real table. Its Bridge is absent, and no call has what its tool requires. */
function allTools() {
  const flags = { dirs: [scratch()], agents: 'codex', binary: true, extras: true };
  const { server, hostedBridge } = serveSettings(flags);
  const bridge = connectBridge({ socketPath: hostedBridge!.socketPath, timeoutMs: 1 });
  return createToolTable(server, bridge, memoryLog());
}

/** The last line of a reply's text is JSON, whether the call failed or not. */
async function notesOf(tool: Tool, args: Record<string, unknown>) {
  const { content } = await callTool(tool, args, NEVER, memoryLog());
  return JSON.parse((content[0] as { text: string }).text.split('\n').at(-1)!);
}

test('a tool that reads names an argument that it does not know, and any other refuses it', async () => {
  for (const tool of await allTools()) {
    const { content } = await callTool(tool, { colour: 'red' }, NEVER, memoryLog());
    expect((content[0] as { text: string }).text).toContain(
      tool.hints.readOnly
        ? '"ignored_arguments":[{"name":"colour"}]'
        : `${tool.name}: INVALID_REQUEST: colour: is not an argument that this tool takes. Nothing`,
    );
  }
});

test.for([
  ['search_text', 'ignore_case', 'case_sensitive'],
  ['search_text', 'ignoreCase', 'case_sensitive'],
  ['search_text', 'pattern', 'query'],
  ['read_text_file', 'file_path', 'path'],
  ['read_text_file', 'workdri', 'workdir'],
  ['read_text_file', 'max_depth', undefined],
  ['read_text_file', 'constructor', undefined],
])('%s takes %s for %s', async ([toolName, name, did_you_mean]) => {
  const tool = (await allTools()).find((each) => each.name === toolName)!;
  expect((await notesOf(tool, { [name!]: 1 })).ignored_arguments).toEqual([{ name, did_you_mean }]);
});

test('an argument that was sent is not suggested for another', async () => {
  const tool = (await allTools()).find(({ name }) => name === 'stat_file')!;
  const notes = await notesOf(tool, { path: 'a', other_path: 'b' });
  expect(notes.ignored_arguments).toEqual([{ name: 'other_path' }]);
});

test('an unknown key inside an argument is named by its path', async () => {
  const [first] = await allTools();
  const input = z.object({ jobs: z.array(z.object({ effort: z.string().optional() })) });
  const notes = await notesOf({ ...first!, input }, { jobs: [{}, { reasoning_effort: 'high' }] });
  expect(notes.ignored_arguments).toEqual([
    { name: 'jobs.1.reasoning_effort', did_you_mean: 'jobs.1.effort' },
  ]);
});

test('the list is bounded, and counts the rest', async () => {
  const [first] = await allTools();
  const names = Array.from({ length: 1000 }, (_, index) => `${index}${'x'.repeat(100)}`);
  const notes = await notesOf(first!, Object.fromEntries(names.map((name) => [name, 1])));
  expect(notes.ignored_arguments.map(({ name }) => name.length)).toEqual(Array(10).fill(64));
  expect(notes.more_ignored_arguments).toBe(990);
});

// Each client checks a result against the tool's output schema, which is open to more fields.
test.for(['v1', 'v2', 'v2-2026'] as const)(
  'a %s client gets them in the result and in its text, and only when there are some',
  async (client) => {
    const server = await startServer([`w=${scratch({ a: 'text' })}`, '--binary', '--write'], {
      client,
    });
    const args = { workdir: 'w', path: 'a' };
    for (const tool of ['read_text_file', 'download_binary_file']) {
      const { structuredContent, text } = await server.raw(tool, { ...args, colour: 'red' });
      expect(structuredContent).toMatchObject({
        path: 'a',
        ignored_arguments: [{ name: 'colour' }],
      });
      expect(text).toContain('"ignored_arguments":[{"name":"colour"}]');
      expect(await server.call(tool, args)).not.toHaveProperty('ignored_arguments');
    }

    const file = { download_url: 'https://files.test/a', file_id: '1', size_bytes: 4 };
    const upload = await server.fail('upload_binary_file', { workdir: 'w', path: 'b', file });
    expect(upload.code).toBe('FILE_INGRESS_DISABLED');
  },
);

test('a call that asks for a private copy is refused where it would run in the workdir', async () => {
  const root = scratch();
  const args = ['--write', '--agents', 'codex', '--command', 'mark=touch ran'];
  const { call, fail } = await startServer([`w=${root}`, '--state-dir', scratch(), ...args]);
  const task = { workdir: 'w', runtime: 'codex', prompt: 'Go' };
  const command = { workdir: 'w', name: 'mark' };
  for (const [tool, sent, cause] of [
    ['submit_agent_task', { ...task, isolated: true }, '--extras'],
    ['submit_agent_task', { ...task, isolate: 'true' }, 'not an argument'],
    ['run_command', { ...command, task_id: 'agt_1' }, '--extras'],
    ['run_command', { ...command, isolated: true }, 'not an argument'],
    ['submit_agent_task', { ...task, read_only: 1 }, 'Did you mean profile'],
  ] as const) {
    expect((await fail(tool, sent)).text).toMatch(new RegExp(`${cause}.*Nothing was done`));
  }
  expect(readdirSync(root)).toEqual([]);
  expect(await call('run_command', { ...command, isolated: null })).toMatchObject({
    exit_code: 0,
  });
});

test('a call with an unknown argument, at any depth, changes nothing', async () => {
  const root = scratch({ a: 'one' });
  const { call, fail } = await startServer([`w=${root}`, '--write', '--extras']);
  const file = { workdir: 'w', path: 'a' };
  const { revision: expected_revision } = await call('read_text_file', { ...file, dry_run: true });
  const edit = { old_text: 'one', new_text: 'two' };
  for (const [tool, args] of [
    ['delete_file', { expected_revision, dry_run: true }],
    ['copy_file', { destination: 'b', destination_workdir: 'other' }],
    ['edit_text_file', { expected_revision, edits: [edit], task_id: 'agt_1' }],
    ['edit_text_file', { expected_revision, edits: [{ ...edit, line: 2 }] }],
  ] as const) {
    expect((await fail(tool, { ...file, ...args })).text).toContain('Nothing was done');
  }
  expect(await call('delete_file', { ...file, expected_revision })).toMatchObject({
    deleted: true,
  });
});
