import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadSqlite } from '../../persistence/driver.js';
import type { RunningServer } from '../support/mcp-client.js';
import { type Step, script, startModelEndpoint, step } from '../support/model-endpoint.js';
import { until } from '../support/processes.js';
import { createProviders } from '../support/providers.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { startServer, startServerFs } from '../support/start-server.js';
import { listed, readTree, shell } from './fixture.js';

const WORK = step.shell('sed -i s/one/uno/ crlf.txt; rm run.sh; echo more >>draft.md');
const WORK_LISTED = ['modified crlf.txt', 'modified draft.md', 'deleted run.sh'];

/** A repository with staged, unstaged, stashed and untracked work, and agents that may write. */
async function dirtyRepository() {
  const root = scratch({ 'app/crlf.txt': 'one\r\ntwo\r\n', 'app/run.sh': 'true', 'app/mine': '' });
  const [workdir, stateDir] = [join(root, 'app'), join(root, 'state')];
  const sh = (commands: string) => shell(workdir, commands);
  sh(`chmod 750 run.sh; git init -q; git add .; git commit -qm first
    echo stashed >mine; git stash -q; echo staged >mine; git add mine
    printf 'unstaged\\r\\n' >>crlf.txt; echo untracked >draft.md`);
  const endpoint = await startModelEndpoint();
  onTestFinished(() => endpoint.close());
  const { env } = createProviders(join(root, 'user'), endpoint, {
    codex: 'sandbox_mode = "workspace-write"',
    claude: { permissions: { allow: ['Bash', 'Write'] } },
  });
  const args = [workdir, '--write', '--agents', 'codex,claude', '--state-dir', stateDir];
  const serve = (...more: string[]) => startServer([...args, ...more], { env });
  const tree = () => readTree(workdir);
  return { root, workdir, stateDir, endpoint, env, args, sh, serve, tree, original: tree() };
}

async function submit(server: RunningServer, runtime: string, steps: Step[], wait_seconds = 45) {
  const request = { runtime, workdir: 'app', path: '', profile: 'workspace-write', wait_seconds };
  const reply = await server.call('submit_agent_task', { ...request, prompt: script(...steps) });
  if (wait_seconds > 0) expect(reply.task).toMatchObject({ status: 'succeeded' });
  return { task_id: reply.task_id as string };
}

test.for(['codex', 'claude'])(
  'what %s edits, adds and deletes in a dirty tree is shown, and undone unless edited since',
  async (runtime) => {
    const { workdir, sh, serve, tree, original } = await dirtyRepository();
    const server = await serve('--extras', '--hidden');
    const task = await submit(server, runtime, [
      WORK,
      step.write(join(workdir, 'src/new.txt'), 'new\n'),
    ]);

    const diff = await server.call('get_agent_task_diff', task);
    expect(listed(diff)).toEqual([...WORK_LISTED, 'added src/new.txt']);
    expect(diff.diff).toContain('@@ -1,3 +1,3 @@\n-one\r\n+uno\r\n two\r\n unstaged\r\n');
    expect(diff).toMatchObject({ complete: true, not_covered: [] });

    sh('echo mine >>src/new.txt');
    const edited = tree();
    expect(await server.fail('undo_agent_task', task)).toEqual({
      code: 'UNDO_CONFLICT',
      text: expect.stringContaining('"src/new.txt"'),
    });
    expect(tree()).toEqual(edited);

    sh('echo new >src/new.txt');
    expect(await server.call('undo_agent_task', task)).toMatchObject({
      undone: true,
      files: diff.files,
    });
    expect(tree()).toEqual(original);
  },
);

test('a task at work has a diff, and can be undone and redone once it is cancelled', async () => {
  const { endpoint, serve, tree, original } = await dirtyRepository();
  const server = await serve('--extras');
  const gate = endpoint.gate();
  const task = await submit(server, 'claude', [WORK, gate.step], 0);
  await gate.reached;
  expect((await server.fail('undo_agent_task', task)).code).toBe('AGENT_TASK_NOT_FINISHED');
  expect((await server.call('get_agent_task', task)).undo).toEqual({ coverage: 'whole' });
  const soFar = await server.call('get_agent_task_diff', task);
  expect(soFar.in_progress).toBe(true);
  expect(listed(soFar)).toEqual(WORK_LISTED);

  await server.call('cancel_agent_task', task);
  expect(await server.call('get_agent_task', { ...task, wait_seconds: 45 })).toMatchObject({
    status: 'cancelled',
  });
  const changed = tree();
  expect(listed(await server.call('undo_agent_task', task))).toEqual(WORK_LISTED);
  expect(tree()).toEqual(original);
  expect((await server.call('get_agent_task', task)).undo.state).toBe('undone');

  expect(await server.call('undo_agent_task', { ...task, redo: true })).toMatchObject({
    redone: true,
  });
  expect(tree()).toEqual(changed);
});

test('a task that failed can be undone', async () => {
  const { serve, tree, original } = await dirtyRepository();
  const server = await serve('--extras');
  const task = await submit(server, 'codex', [WORK, step.fail(400)], 0);
  expect(await server.call('get_agent_task', { ...task, wait_seconds: 45 })).toMatchObject({
    status: 'failed',
  });
  expect(listed(await server.call('undo_agent_task', task))).toEqual(WORK_LISTED);
  expect(tree()).toEqual(original);
});

test('a task that died with the Bridge can be undone after a restart', async () => {
  const { endpoint, serve, tree, original } = await dirtyRepository();
  const killed = await serve('--extras');
  const gate = endpoint.gate();
  const task = await submit(killed, 'codex', [WORK, gate.step], 0);
  await gate.reached;
  killed.child.kill('SIGKILL');
  await killed.exited;

  const server = await serve('--extras');
  expect(await server.call('get_agent_task', { ...task, wait_seconds: 45 })).toMatchObject({
    error_code: 'BRIDGE_RESTARTED',
  });
  const diff = await server.call('get_agent_task_diff', task);
  expect(listed(diff)).toEqual(WORK_LISTED);
  expect(diff.not_covered[0]).toContain('The server died');
  await server.call('undo_agent_task', task);
  expect(tree()).toEqual(original);
});

test("over the socket, replies obey the MCP server's stricter filters", async () => {
  const { workdir, stateDir, args, env, tree, original } = await dirtyRepository();
  await startServerFs(['bridge', ...args, '--extras', '--hidden'], { env }).waitForLog('startup');
  const server = await startServer([workdir, '--write', '--extras'], {
    env: {
      SERVERFS_AGENT_BRIDGE_ENABLED: 'true',
      SERVERFS_AGENT_BRIDGE_SOCKET: join(stateDir, 'bridge.sock'),
      SERVERFS_AGENT_MODE: 'workspace-write',
      SERVERFS_AGENT_RUNTIMES: 'codex',
    },
  });
  const task = await submit(server, 'codex', [
    WORK,
    step.shell('printf x >.private; chmod 600 .private'),
  ]);

  const replies = [
    await server.call('get_agent_task_diff', task),
    await server.call('undo_agent_task', task),
  ];
  expect(replies.map(listed)).toEqual([WORK_LISTED, WORK_LISTED]);
  expect(JSON.stringify(replies)).not.toContain('.private');
  expect(replies.map((reply) => reply.hidden_files)).toEqual([1, 1]);
  expect(tree()).toEqual(original);
});

test('a task that ran without --extras can be found and undone with them', async () => {
  const { serve, tree, original } = await dirtyRepository();
  const plain = await serve();
  const { task_id } = await submit(plain, 'codex', [WORK]);
  await plain.close();

  const server = await serve('--extras');
  const { changes } = await server.call('list_changes', { workdir: 'app' });
  expect(changes).toMatchObject([{ made_by: 'task', task_id }]);
  await server.call('undo_change', { change_id: changes[0].change_id });
  expect(tree()).toEqual(original);
});

test('snapshots go when the retention of their task ends', async () => {
  const { root, stateDir, env, serve } = await dirtyRepository();
  const server = await serve('--extras');
  const task = await submit(server, 'codex', [WORK]);
  const { completed_at } = await server.call('get_agent_task', task);
  await server.close();
  const database = new (loadSqlite())(join(stateDir, 'history/history.sqlite3'));
  onTestFinished(() => void database.close());
  const stored = () => database.prepare('SELECT hash FROM objects').all();
  expect(stored()).not.toEqual([]);

  const config = { state_dir: stateDir, limits: { retention_seconds: 1 } };
  writeFiles(root, { 'config.json': JSON.stringify(config) });
  await until(() => Date.now() > Date.parse(completed_at) + 2000);
  await startServerFs(['bridge', '--config', join(root, 'config.json')], { env }).waitForLog(
    'startup',
  );
  await until(() => stored().length === 0);
});
