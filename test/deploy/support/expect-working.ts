import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { expectParsersWork, PARSED_FILES } from '../../documents/expect-parsers.js';
import { script, step } from '../../support/model-endpoint.js';
import { scratch } from '../../support/scratch.js';
import { codexEnvironment, readWithCodex } from './codex.js';
import { connectInstalled } from './connect-installed.js';

/** Uses each part that is outside the bundle: system calls, ripgrep, SQLite, the guard, the parsers and the SDKs. */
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
  const papers = [`papers=${scratch(PARSED_FILES)}`, '--extras', '--binary'];
  await expectParsersWork(await connectInstalled(command, papers), 'papers');
  await expectCheckedTaskAfterInit(command);
  for (const runtime of ['claude', 'qoder']) {
    const args = { runtime, workdir: 'notes', prompt: script(step.say('hello')), wait_seconds: 45 };
    const { task } = await tools.call('submit_agent_task', args);
    expect(task).toMatchObject({ status: 'succeeded', final_response: 'hello' });
  }
}

/** As a new user: `init`, the client's config that it prints, and a task that the owner's test decides. */
async function expectCheckedTaskAfterInit(command: string) {
  const env = await codexEnvironment();
  const secret = join(scratch({ secret: 'made up' }), 'secret');
  // The check passes only where the task has worked and the other folder cannot be seen.
  const app = scratch({ 'check.sh': `test -e done && test ! -e '${secret}'` });
  const serverfs = async (...args: string[]) =>
    (await execa(command, args, { env, extendEnv: false, cwd: '/', stdin: 'ignore' })).stdout;
  const powers = ['--write', '--agents', 'codex', '--command', 'test=sh check.sh'];
  const steps = await serverfs('init', `app=${app}`, ...powers, '--connect', 'local');
  const config = JSON.parse(/\{[^]*\}/.exec(steps)![0]).mcpServers.serverfs;
  const tools = await connectInstalled(config.command, config.args, { ...env, ...config.env });

  const { task } = await tools.call('submit_agent_task', {
    runtime: 'codex',
    workdir: 'app',
    prompt: script(step.escalate('touch done'), step.say('Done.')),
    check: 'test',
    unattended: true,
    wait_seconds: 45,
  });
  expect(task).toMatchObject({ status: 'succeeded', check: { rounds: [{ passed: true }] } });
  expect(await serverfs('tasks', 'list')).toContain('succeeded');
  expect(await serverfs('doctor')).toMatch(/ok +sandbox [^]*No fault found/);
}
