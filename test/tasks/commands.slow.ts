import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning, workOf } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';

const COMMANDS = {
  test: `sh -c 'echo "in $PWD"; printf "\\033[31mFAIL\\033[0m 1 of 2\\n" > /dev/stderr; echo last; exit 3'`,
  words: `printf '[%s]' ...`,
  format: `sh -c 'echo tidy > a.txt'`,
  serve: `sh -c 'setsid sleep 600 & echo up; wait'`,
  count: 'seq ...',
  absent: 'no-such-program',
  env: 'env',
  print: 'printf ...',
  hang: `sh -c 'printf "ok a\\nb 1%%\\rtest b ... "; sleep 600'`,
};

async function start() {
  const workdir = scratch({ 'a.txt': 'untidy\n', 'src/b.txt': '' });
  const named = Object.entries(COMMANDS).flatMap(([name, line]) => [
    '--command',
    `${name}=${line}`,
  ]);
  const stateDir = scratch();
  const args = [`app=${workdir}`, '--write', '--extras', '--state-dir', stateDir, ...named];
  const server = await startServer(args, { env: { SERVERFS_JEV_API_KEY: 'secret' } });
  const run = (name: string, more = {}) =>
    server.call('run_command', { workdir: 'app', name, brief: false, ...more });
  return { ...server, workdir, stateDir, run };
}

test('one call runs the tests and shows the failure, with no agent', async () => {
  const { run, call, client } = await start();
  expect(await run('test', { path: 'src' })).toEqual({
    task_id: expect.stringMatching(/^agt_/),
    status: 'failed',
    exit_code: 3,
    output: 'in <workdir>/src\nFAIL 1 of 2\nlast\n',
    error_code: 'COMMAND_FAILED',
    error_message: 'test exited with status 3.',
  });
  expect((await call('list_workdirs')).workdirs[0].commands).toContainEqual({
    name: 'words',
    takes_args: true,
  });
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toContain('cancel_agent_task');
  expect(names).not.toContain('submit_agent_task');
  expect(client.getInstructions()).toMatch(/^(?!.*submit_agent_task).*run_command/);

  expect(await run('absent')).toMatchObject({
    status: 'failed',
    exit_code: null,
    error_message: expect.stringMatching(/could not be started \(ENOENT\).*is installed/),
  });
  expect((await run('env')).output).not.toContain('secret');
});

test('arguments are words, and only a line that ends in dots takes any', async () => {
  const { run, fail, workdir } = await start();
  const args = ['a b', '$(touch x)', '; touch x', '*', '', '"'];
  expect(await run('words', { args })).toMatchObject({
    status: 'succeeded',
    exit_code: 0,
    output: args.map((word) => `[${word}]`).join(''),
  });
  expect(existsSync(join(workdir, 'x'))).toBe(false);
  for (const [more, code] of [
    [{ name: 'test', args: ['--watch'] }, 'INVALID_REQUEST'],
    [{ name: 'words', args: ['\0'] }, 'INVALID_REQUEST'],
    [{ name: 'constructor' }, 'COMMAND_NOT_FOUND'],
    [{ name: 'test', path: '..' }, 'PATH_OUTSIDE_WORKDIR'],
  ] as const) {
    expect((await fail('run_command', { workdir: 'app', ...more })).code).toBe(code);
  }
});

test('a command has a diff and an undo', async () => {
  const { run, call, workdir } = await start();
  const { task_id } = await run('format');
  expect((await call('get_agent_task_diff', { task_id })).diff).toContain('+tidy');
  await call('undo_agent_task', { task_id });
  expect(readFileSync(join(workdir, 'a.txt'), 'utf8')).toBe('untidy\n');
});

test('a running command holds the lease and shows its output, and a cancel ends all that it started', async () => {
  const { run, call, fail, pid } = await start();
  const { task_id, next_step } = await run('serve', { wait_seconds: 0 });
  expect(next_step).toContain('still running');
  let output = '';
  while (!output) ({ output } = await call('get_agent_task', { task_id, wait_seconds: 0.05 }));
  const file = { workdir: 'app', path: 'new', content: '' };
  expect((await fail('create_text_file', file)).code).toBe('WORKDIR_BUSY');
  expect(await call('read_agent_task_result', { task_id })).toMatchObject({ is_running: true });

  const tree = workOf(pid);
  await call('cancel_agent_task', { task_id });
  expect(tree.filter(isRunning)).toEqual([]);
  expect(await call('get_agent_task', { task_id })).toMatchObject({
    status: 'cancelled',
    exit_code: null,
    output,
  });
});

test('the unfinished line of a hanging command is shown, and kept when it is cancelled', async () => {
  const { run, call } = await start();
  const { task_id } = await run('hang', { wait_seconds: 0 });
  let output = '';
  while (!output.includes('test b'))
    ({ output } = await call('get_agent_task', { task_id, wait_seconds: 0.05 }));
  expect(output).toBe('ok a\ntest b ... ');
  await call('cancel_agent_task', { task_id });
  expect((await call('read_agent_task_result', { task_id })).text).toBe(output);
});

test('neither redraws nor a long line push the news out of the output', async () => {
  const { run } = await start();
  const print = async (text: string) =>
    (await run('print', { args: ['%s', ...text.match(/.{1,1000}/gs)!] })).output;
  const bar = `\r${'='.repeat(30)}`.repeat(400);
  expect(await print(`FAIL a\n${bar}\r\x1b[K1 failed\n`)).toBe('FAIL a\n1 failed\n');
  expect(await print(`${'x'.repeat(9000)}\n\n`)).toBe(`${'x'.repeat(8190)}\n\n`);
});

test('a long output gives its end, and the rest in pages; past the limit its middle is left out', async () => {
  const { run, call } = await start();
  const { task_id, output, output_truncated } = await run('count', { args: ['30000'] });
  expect([output_truncated, /^\d+\n.*\n30000\n$/s.test(output)]).toEqual([true, true]);
  let whole = '';
  for (let page = { eof: false, next_offset_bytes: 0, text: '' }; !page.eof; whole += page.text) {
    page = await call('read_agent_task_result', { task_id, offset_bytes: page.next_offset_bytes });
  }
  expect(whole).toBe(Array.from({ length: 30_000 }, (_, index) => `${index + 1}\n`).join(''));

  const huge = await run('count', { args: ['1500000'] });
  expect(huge.output).toMatch(/\n1500000\n$/);
  const offset_bytes = Number(/the (\d+) bytes/.exec(huge.next_step)![1]) - 60_000;
  const page = await call('read_agent_task_result', { task_id: huge.task_id, offset_bytes });
  expect(page.text).toMatch(/\[ServerFS left out \d+ bytes here]/);
});

test('list_workdirs names an AGENTS.md only where there is one', async () => {
  const { call, workdir } = await start();
  expect((await call('list_workdirs')).workdirs[0]).not.toHaveProperty('agents_md');
  writeFileSync(join(workdir, 'AGENTS.md'), 'Use tabs.');
  expect((await call('list_workdirs')).workdirs[0].agents_md).toBe('AGENTS.md');
});
