import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { commitAll, LINES, shell } from '../copies/fixture.js';
import { step } from '../support/model-endpoint.js';
import { writeFiles } from '../support/scratch.js';
import { runServerFs } from '../support/start-server.js';
import { startAgentServer, UNRESTRICTED } from './agent-server.js';

const EXTRAS = { SERVERFS_EXTRA_TOOLS: 'true' };

test('four real agents work on one repository at once, while a file tool edits it', async () => {
  const env = { ...EXTRAS, SERVERFS_COMMAND_SHOW: 'cat a.txt' };
  const server = await startAgentServer('codex,claude', { env });
  const { call, fail, run, respond, workdir, stateDir, providers } = server;
  writeFiles(workdir, { 'a.txt': LINES });
  commitAll(workdir);
  const settings = providers.readSettings(workdir);

  const jobs = [
    ['codex', 'one'],
    ['claude', 'seven'],
    ['codex', 'four'],
    ['claude', 'two'],
  ];
  const waiting = await Promise.all(
    jobs.map(([runtime, word]) =>
      run([step.escalate(`git status; sed -i s/${word}/${runtime}/ a.txt`)], {
        runtime,
        isolated: true,
      }),
    ),
  );
  expect(waiting.map(({ status }) => status)).toEqual(Array(4).fill('waiting_for_approval'));
  const file = { workdir: 'app', path: 'a.txt' };
  const { revision } = await call('read_text_file', file);
  const edits = [{ old_text: 'four', new_text: 'chat' }];
  await call('edit_text_file', { ...file, expected_revision: revision, edits });
  const ended = await Promise.all(waiting.map((task) => respond(task)));
  expect(ended.map(({ status }) => status)).toEqual(Array(4).fill('succeeded'));
  expect(JSON.stringify([waiting, ended])).not.toContain(stateDir);

  const [first, second, clashing, dropped] = ended.map(({ task_id }) => ({ task_id }));
  const tested = await call('run_command', { workdir: 'app', name: 'show', ...second });
  expect(tested.output).toBe(LINES.replace('seven', 'claude'));
  expect(await call('apply_agent_task', first)).toMatchObject({ applied: true, complete: true });
  expect(await call('apply_agent_task', second)).toMatchObject({ applied: true, complete: true });
  expect(await fail('apply_agent_task', clashing)).toEqual({
    code: 'APPLY_CONFLICT',
    text: expect.stringContaining('<<<<<<< workdir\nchat\n=======\ncodex\n>>>>>>> task'),
  });
  await call('discard_agent_task', dropped);

  expect(readFileSync(join(workdir, 'a.txt'), 'utf8')).toBe(
    'codex\ntwo\nthree\nchat\nfive\nsix\nclaude\n',
  );
  expect(shell(workdir, 'git status --short')).toBe(' M a.txt\n');
  const { tasks, copies } = await call('list_agent_tasks');
  const fates = ended.map(({ task_id }) => tasks.find((task) => task.task_id === task_id));
  expect(fates.map(({ applied, discarded }) => [applied, discarded])).toEqual([
    [true, false],
    [true, false],
    [false, false],
    [false, true],
  ]);
  expect(copies.count).toBe(3);
  expect(providers.readSettings(workdir)).toEqual(settings);
});

test('the terminal shows, applies, undoes and discards, and shows the disk use', async () => {
  const { run, workdir, stateDir, providers } = await startAgentServer('codex', {
    env: EXTRAS,
    user: UNRESTRICTED,
  });
  writeFiles(workdir, { 'a.txt': 'a\n' });
  const { task_id: id } = await run([step.shell("printf 'b\\033[2J\\n' >> a.txt")], {
    isolated: true,
  });
  const serverfs = async (...args: string[]) =>
    (await runServerFs([...args, '--state-dir', stateDir], { env: providers.env })).stdout;
  const read = () => readFileSync(join(workdir, 'a.txt'), 'utf8');

  expect(await serverfs('tasks', 'diff', id)).toContain('+b\\u001b[2J\n');
  expect(await serverfs('tasks', 'list')).toMatch(/\(not applied\)[^]*Private copies: 1, taking/);
  expect(await serverfs('doctor', workdir, '--write', '--agents', 'codex')).toMatch(
    /private copies .* MiB of/,
  );
  expect(await serverfs('tasks', 'apply', id)).toBe('Applied:\n  modified a.txt\n');
  expect(read()).toBe('a\nb\x1B[2J\n');
  expect(await serverfs('tasks', 'undo', id)).toContain('Undone:\n  modified a.txt\n');
  expect(read()).toBe('a\n');
  writeFiles(workdir, { 'a.txt': 'a\r\n' });
  const refused = await runServerFs(['tasks', 'apply', id, '--state-dir', stateDir]);
  expect(refused.lines.join('\n')).toContain(
    '(CRLF or LF) differ.\n<<<<<<< workdir\na\n=======\na\nb\\u001b[2J\n>>>>>>> task\n',
  );
  expect(refused.lines.join('\n')).toMatch(/^serverfs: APPLY_CONFLICT: nothing was changed/m);
  expect(await serverfs('tasks', 'apply', id, '--use-task', 'a.txt')).toContain('modified a.txt');
  expect(await serverfs('tasks', 'discard', id)).toContain('The copy is discarded');
  await vi.waitUntil(() => readdirSync(join(stateDir, 'copies')).length === 0, { timeout: 30_000 });
});

test('a continuation runs in a folder that only its copy has', async () => {
  const { run, stateDir } = await startAgentServer('small', { env: EXTRAS, user: UNRESTRICTED });
  const { task_id } = await run([step.shell('mkdir new')], { isolated: true });
  const next = { continue_from_task_id: task_id, path: 'new', profile: 'workspace-write' };
  expect((await run([step.shell('pwd')], next)).final_response).toContain('<workdir>/new');
  const { stdout } = await runServerFs(['tasks', 'list', '--state-dir', stateDir]);
  expect(stdout).toMatch(/\(not applied\).*\n.*\(not applied\)/);
});
