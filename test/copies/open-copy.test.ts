// The chat's own tools in a private copy, through a real client and a real agent.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { step } from '../support/model-endpoint.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';
import { startAgentServer, UNRESTRICTED } from '../tasks/agent-server.js';
import { commitAll, shell } from './fixture.js';

async function afterIsolatedTask(line: string) {
  const env = {
    SERVERFS_EXTRA_TOOLS: 'true',
    SERVERFS_GIT: 'true',
    SERVERFS_COMMAND_SHOW: 'cat a.txt',
  };
  const server = await startAgentServer('small', { env, user: UNRESTRICTED });
  writeFiles(server.workdir, { 'a.txt': 'a\n', '.env': 'made-up', '.gitignore': '.env\n' });
  commitAll(server.workdir);
  const { task_id } = await server.run([step.shell(line)], { isolated: true });
  const read = (path: string) => readFileSync(join(server.workdir, path), 'utf8');
  return { ...server, task_id, read, copy: { workdir: 'app', task_id } };
}

test('file tools and inspect_git work in the copy, under the same filters, and what they write is applied', async () => {
  const { call, fail, copy, task_id, read, stateDir, workdir } =
    await afterIsolatedTask('echo task >> a.txt');
  const file = await call('read_text_file', { ...copy, path: 'a.txt' });
  const found = await call('search_text', { ...copy, query: 'task' });
  const diff = await call('inspect_git', { ...copy, view: 'diff' });
  const log = await call('inspect_git', { ...copy, view: 'log' });
  expect([file.content, found.matches.length, log.commits[0].message]).toEqual([
    'a\ntask\n',
    1,
    'First',
  ]);
  expect(diff.patch).toContain('+task');
  expect(JSON.stringify([file, found, diff])).not.toContain(stateDir);
  expect((await fail('read_text_file', { ...copy, path: '.env' })).code).toMatch(/HIDDEN|DENIED/);

  await call('apply_agent_task', { task_id });
  const edits = [{ old_text: 'task', new_text: 'chat' }];
  await call('edit_text_file', { ...copy, path: 'a.txt', expected_revision: file.revision, edits });
  const { change_id } = await call('create_text_file', { ...copy, path: 'oops', content: '' });
  await call('undo_change', { change_id });
  expect([read('a.txt'), (await call('get_agent_task', { task_id })).applied]).toEqual([
    'a\ntask\n',
    false,
  ]);
  await call('apply_agent_task', { task_id });
  expect([read('a.txt'), existsSync(join(workdir, 'oops'))]).toEqual(['a\nchat\n', false]);

  await call('discard_agent_task', { task_id });
  expect((await fail('list_directory', copy)).code).toBe('COPY_DISCARDED');
});

test("inspect_git reads no other repository that a copy's alternates name", async () => {
  const other = scratch({ secret: 'made-up' });
  commitAll(other);
  const { fail, copy, stateDir, task_id } = await afterIsolatedTask('true');
  const place = join(stateDir, 'copies', task_id, 'app');
  shell(place, `mkdir -p e/d e/.git; ln -s ${other}/.git/objects e/.git/borrowed; ln -s e/d link`);
  for (const line of [`${other}/.git/objects`, '../../link/../.git/borrowed']) {
    writeFiles(place, { '.git/objects/info/alternates': `../borrowed\n${line}\n` });
    expect((await fail('inspect_git', copy)).code, line).toBe('REPOSITORY_NOT_CONFINED');
  }
});

test("inspect_git outlives a nested repository, and reads no hidden one's objects", async () => {
  const { run, call, fail, stateDir, workdir } = await afterIsolatedTask('true');
  writeFiles(workdir, { 'sub/a': '', '.private/secret': 'made-up' });
  for (const name of ['sub', '.private']) commitAll(join(workdir, name));
  const { task_id } = await run([], { isolated: true });
  const [copy, place] = [{ workdir: 'app', task_id }, join(stateDir, 'copies', task_id, 'app')];

  shell(place, 'rm -rf sub');
  expect((await call('inspect_git', { ...copy, view: 'log' })).commits).toHaveLength(1);
  shell(place, `echo ${workdir}/.private/.git/objects >> .git/objects/info/alternates`);
  expect((await fail('inspect_git', copy)).code).toBe('REPOSITORY_NOT_CONFINED');
});

test('redo takes two applies of one task in their order', async () => {
  const { call, copy, task_id, read } = await afterIsolatedTask('echo task >> a.txt');
  await call('apply_agent_task', { task_id });
  const { revision } = await call('read_text_file', { ...copy, path: 'a.txt' });
  const edits = [{ old_text: 'task', new_text: 'chat' }];
  await call('edit_text_file', { ...copy, path: 'a.txt', expected_revision: revision, edits });
  await call('apply_agent_task', { task_id });

  const seen: string[] = [];
  for (const redo of [false, false, true, true]) {
    await call('undo_agent_task', { task_id, redo });
    seen.push(read('a.txt'));
  }
  expect(seen).toEqual(['a\ntask\n', 'a\n', 'a\ntask\n', 'a\nchat\n']);
});

test('a command is listed under its task, says nothing of the work, and discards nothing', async () => {
  const { call, fail, copy, task_id } = await afterIsolatedTask('echo task >> a.txt');
  const command = await call('run_command', { ...copy, name: 'show' });
  expect(command.output).toBe('a\ntask\n');
  expect((await call('list_agent_tasks')).tasks).toMatchObject([
    { task_id, applied: false, commands: [{ task_id: command.task_id, status: 'succeeded' }] },
  ]);
  const view = await call('get_agent_task', { task_id: command.task_id });
  expect([view.in_copy_of, view.nothing_to_apply, view.applied]).toEqual([
    task_id,
    undefined,
    undefined,
  ]);
  expect((await fail('discard_agent_task', { task_id: command.task_id })).text).toContain(task_id);
});

test('file tools say that a path is only lent, and reach what a task wrote there', async () => {
  const env = { SERVERFS_EXTRA_TOOLS: 'true', SERVERFS_AGENT_MAX_COPIES_BYTES: `${2 ** 22}` };
  const { run, call, fail, workdir } = await startAgentServer('small', { env, user: UNRESTRICTED });
  const large = 'line\n'.repeat(2 ** 19);
  writeFiles(workdir, { '.gitignore': 'data/\n*.csv\n', 'large.csv': large, 'data/old': large });
  const { task_id } = await run([step.shell('echo new > data/new')], { isolated: true });
  const copy = { workdir: 'app', task_id };

  for (const [tool, args] of [
    ['read_text_file', { path: './large.csv' }],
    ['read_text_files', { paths: ['data/old'] }],
    ['list_directory', { path: 'data' }],
    ['change_paths', { changes: [{ action: 'move', path: 'large.csv', destination: 'x' }] }],
  ] as const) {
    expect((await fail(tool, { ...copy, ...args })).text, tool).toContain('only lent');
  }
  expect((await call('read_text_file', { ...copy, path: 'data/new' })).content).toBe('new\n');
});

test('a server with no copies refuses task_id, which would otherwise write in the workdir', async () => {
  const folder = scratch({ 'app/a': '' });
  const { fail } = await startServer([join(folder, 'app'), '--write']);
  const args = { workdir: 'app', path: 'b', content: '', task_id: 'agt_1' };
  expect((await fail('create_text_file', args)).code).toBe('INVALID_REQUEST');
});
