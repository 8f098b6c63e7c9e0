import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { callTool } from '../../mcp/call-tool.js';
import { defineTool } from '../../mcp/tool.js';
import { memoryLog } from '../support/memory-log.js';

const input = z.strictObject({
  path: z.string(),
  count: z.int().default(1),
  dry_run: z.boolean().optional(),
  glob: z.string().nullish(),
  size: z.number().nullish(),
  edits: z.array(z.strictObject({ text: z.string(), times: z.int().default(1) })).optional(),
});

async function call(sent: Record<string, unknown>, run = (args) => ({ result: args })) {
  const tool = defineTool({
    name: 'echo',
    title: 'Echo',
    description: 'Returns its arguments.',
    hints: { readOnly: true, destructive: false, idempotent: true, openWorld: false },
    input,
    output: input,
    run,
    audit: ({ path }) => ({ path }),
  });
  const log = memoryLog();
  const { content, structuredContent } = await callTool(
    tool,
    sent,
    new AbortController().signal,
    log,
  );
  return {
    text: (content[0] as { text: string }).text,
    args: structuredContent,
    logs: log.records,
  };
}

test.each([
  [
    { count: '2', size: '0.5', dry_run: 'True' },
    { count: 2, size: 0.5, dry_run: true },
  ],
  [{ count: null, glob: null, dry_run: null, edits: null }, {}],
  [{ edits: '[{"text":"1","times":"3"}]' }, { edits: [{ text: '1', times: 3 }] }],
  [{ edits: ['{"text":"a","times":null}'] }, { edits: [{ text: 'a', times: 1 }] }],
  [
    { path: '["a"]', glob: 'null' },
    { path: '["a"]', glob: 'null' },
  ],
  [{ unknown: null }, {}],
])('%j is read as %j', async (sent, read) => {
  expect((await call({ path: '1', ...sent })).args).toEqual({ path: '1', count: 1, ...read });
});

test.each([
  [{ path: undefined }, 'path: is required'],
  [{ path: null }, 'path: '],
  [{ path: 5 }, 'path: '],
  [{ count: 'two' }, 'count: '],
  [{ count: '' }, 'count: '],
  [{ dry_run: 'no' }, 'dry_run: '],
  [{ dryRun: true }, 'dryRun: is spelt dry_run'],
  [{ edits: [{ times: 1 }] }, 'edits.0.text: is required'],
  [{ edits: '[{' }, 'edits: '],
])('%j is an INVALID_REQUEST that names the argument', async (sent, detail) => {
  const { text, logs } = await call({ path: 'a', ...sent });
  expect(text).toContain(`Error executing tool echo: INVALID_REQUEST: ${detail}`);
  expect(logs).toMatchObject([{ tool: 'echo', success: false, error_code: 'INVALID_REQUEST' }]);
});

test('deep nesting is refused like any wrong value', async () => {
  const { text } = await call({ path: 'a', edits: `${'['.repeat(100_000)}${']'.repeat(100_000)}` });
  expect(text).toContain('INVALID_REQUEST: edits.0');
});

test('an unexpected exception shows its host path neither to the client nor in the log', async () => {
  const { text, logs } = await call({ path: 'a' }, () => ({
    result: readFileSync('/nonexistent/host/path'),
  }));
  expect(text).toMatch(/^Error executing tool echo: INTERNAL_ERROR: /);
  expect(logs).toMatchObject([
    {
      event: 'internal_error',
      system_code: 'ENOENT',
      at: expect.arrayContaining([expect.stringMatching(/^mcp\/call-tool\.ts:\d+$/)]),
    },
    { event: 'tool_call', path: 'a', success: false, error_code: 'INTERNAL_ERROR' },
  ]);
  expect(JSON.stringify([text, logs])).not.toContain('nonexistent');
});

test('a caller cannot fill the log with one argument', async () => {
  const { logs } = await call({ path: 'x'.repeat(100_000) });
  expect(logs[0]?.path).toHaveLength(4096);
});

test('a list or an object of very many items is refused before they are looked at', async () => {
  const edits = Array.from({ length: 10_001 }, () => ({}));
  expect((await call({ path: 'a', edits })).text).toContain('edits: has 10001 items');
  const keys = Object.fromEntries(edits.entries());
  expect((await call(keys)).text).toContain('arguments: has 10001 items');
});
