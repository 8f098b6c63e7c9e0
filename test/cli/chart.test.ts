import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { MODELS } from '../../machines/paths/models.js';
import { runServerFs } from '../support/start-server.js';

test('it prints the chart that the docs show, whatever the letter case of the name', async () => {
  const { code, stdout } = await runServerFs(['chart', 'Task']);
  const docs = readFileSync(new URL('../../docs/machines.md', import.meta.url), 'utf8');
  expect(code).toBe(0);
  expect(docs).toContain(`\`\`\`mermaid\n${stdout}\`\`\``);
});

test('an unknown name gets the list of names', async () => {
  expect(await runServerFs(['chart', 'tasks'])).toMatchObject({
    code: 2,
    stdout: '',
    lines: [expect.stringContaining(`one of ${Object.keys(MODELS).join(', ')}, not "tasks"`)],
  });
});
