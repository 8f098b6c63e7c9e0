import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';

test('the log level silences every event but the audit, which has no content or host path', async () => {
  const root = scratch({ 'a\n.txt': 'private\n' });
  const server = await startServer([`docs=${root}`], { env: { SERVERFS_LOG_LEVEL: 'ERROR' } });
  await server.call('read_text_file', {
    workdir: 'docs',
    path: './a\n.txt',
    max_lines: '2',
    encoding: null,
  });
  await server.close();

  expect(server.lines.map((line) => JSON.parse(line))).toEqual([
    expect.objectContaining({
      timestamp: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$/),
      level: 'INFO',
      event: 'tool_call',
      tool: 'read_text_file',
      duration_ms: expect.any(Number),
      success: true,
      workdir: 'docs',
      path: './a\n.txt',
      bytes_returned: 8,
    }),
  ]);
  expect(server.lines[0]).not.toMatch(new RegExp(`private|${root}`));
});

test.each([
  ['info', ['WARNING no_workdirs', 'INFO startup', 'INFO shutdown']],
  ['WARNING', ['WARNING no_workdirs']],
  ['ERROR', []],
])('the log level %s lets through its own events and those above', async (level, expected) => {
  const server = await startServer([], { env: { SERVERFS_LOG_LEVEL: level } });
  await server.close();
  expect(server.logs.map((record) => [record.level, record.event].join(' '))).toEqual(expected);
});
