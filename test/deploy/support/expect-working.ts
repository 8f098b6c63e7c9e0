import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { script, step } from '../../support/model-endpoint.js';
import { scratch } from '../../support/scratch.js';
import { readWithCodex } from './codex.js';
import { connectInstalled } from './connect-installed.js';

/** Uses each part that is outside the bundle: system calls, ripgrep, SQLite, the guard and the SDKs. */
export async function expectInstallWorks(command: string) {
  const installed = readdirSync(join(command, '../../lib'), { recursive: true, encoding: 'utf8' });
  expect(installed.filter((path) => /claude-agent-sdk-|@openai|esbuild/.test(path))).toEqual([]);

  const folder = scratch({ 'todo.txt': 'water the plants\n' });
  const flags = [`notes=${folder}`, '--write', '--agents', 'codex,claude,qoder'];
  const tools = await connectInstalled(command, flags);

  await tools.call('create_text_file', { workdir: 'notes', path: 'new.txt', content: 'a fern' });
  expect(await tools.call('search_text', { workdir: 'notes', query: 'plants' })).toMatchObject({
    matches: [{ path: 'todo.txt', line: 1 }],
  });
  expect(await readWithCodex(tools, 'notes', 'new.txt')).toMatchObject({
    status: 'succeeded',
    final_response: expect.stringContaining('a fern'),
  });
  for (const runtime of ['claude', 'qoder']) {
    const args = { runtime, workdir: 'notes', prompt: script(step.say('hello')), wait_seconds: 45 };
    const { task } = await tools.call('submit_agent_task', args);
    expect(task).toMatchObject({ status: 'succeeded', final_response: 'hello' });
  }
}
