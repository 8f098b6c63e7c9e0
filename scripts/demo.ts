// The main job, end to end, with no account: `npm run demo`.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import {
  DEFAULT_INHERITED_ENV_VARS,
  StdioClientTransport,
} from '@modelcontextprotocol/sdk/client/stdio.js';
import { toolCaller } from '../test/support/mcp-client.js';
import { script, startModelEndpoint, step } from '../test/support/model-endpoint.js';
import { createProviders } from '../test/support/providers.js';
import { MAIN } from '../test/support/server-process.js';

const COMMAND = 'echo "Hello from Codex" > hello.txt && sed -i "s/\\[ \\]/[x]/" todo.md';

const root = mkdtempSync(join(tmpdir(), 'serverfs-demo-'));
const workdir = join(root, 'scratch');
const endpoint = await startModelEndpoint();
const client = new Client({ name: 'serverfs-demo', version: '1' });
const { call } = toolCaller(client as never);

try {
  console.log(
    "The model's replies are scripted, by an endpoint on 127.0.0.1. All the rest is real:",
  );
  console.log('the MCP client, ServerFS, the agents, their requests, the tests and the files.');
  await startServer();
  const task = await approve(await submit(await chooseModel()));
  await showResult(task);
  await diffAndUndo(task.task_id);
  await refuseSecrets();
  await compareAndApply();
  console.log('\nTo serve a folder of your own with your own Codex:');
  console.log('   serverfs ~/src/app --write --agents codex --extras');
} finally {
  await client.close();
  await endpoint.close();
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
}

async function startServer() {
  mkdirSync(workdir);
  writeFileSync(join(workdir, 'todo.md'), '- [ ] Say hello\n');
  writeFileSync(join(workdir, 'sum.sh'), 'echo $(($1 - $2))\n');
  writeFileSync(join(workdir, 'test.sh'), '[ "$(sh sum.sh 1 2)" = 3 ]\n');
  writeFileSync(join(workdir, '.env'), 'PASSWORD=made-up\n');
  writeFileSync(join(root, 'taxes.txt'), 'made-up\n');
  const flags = ['--write', '--agents', 'codex,claude', '--extras', '--command', 'test=sh test.sh'];
  heading(
    `Start: serverfs scratch ${flags.map((flag) => (flag.includes(' ') ? `'${flag}'` : flag)).join(' ')}`,
  );
  // The agents get a throw-away home, and none of your variables.
  const unset = Object.fromEntries(DEFAULT_INHERITED_ENV_VARS.map((name) => [name, undefined]));
  const env = { ...unset, ...createProviders(join(root, 'user'), endpoint).env };
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [MAIN, workdir, ...flags],
    env,
    stderr: 'pipe',
  });
  // Its complaints are plain lines. The rest is the JSON log.
  transport.stderr?.on('data', (text) =>
    process.stderr.write(String(text).replaceAll(/^\{.*\n/gm, '')),
  );
  await client.connect(transport);
  const { runtimes } = await call('list_agent_runtimes');
  const { version } = runtimes.find(({ name }: { name: string }) => name === 'codex');
  show(`${(await client.listTools()).tools.length} tools, with Codex ${version}`);
}

async function chooseModel() {
  heading('list_agent_models');
  const { models, detail } = await call('list_agent_models', { runtime: 'codex' });
  const offered = models.filter(({ hidden }) => !hidden);
  const chosen = offered.find(({ is_default }) => !is_default);
  if (!chosen) throw new Error(`Codex listed too few models to choose from. ${detail}`);
  show(offered.map(({ id, is_default }) => (is_default ? `${id} (default)` : id)).join('\n'));
  return chosen.id;
}

async function submit(model: string) {
  heading(`submit_agent_task, with model ${model}`);
  const replies = script(step.escalate(COMMAND), step.say('I wrote hello.txt and ticked the box.'));
  const prompt = `Do what todo.md says.\n${replies}`;
  const { task } = await call('submit_agent_task', {
    runtime: 'codex',
    workdir: 'scratch',
    prompt,
    model,
    wait_seconds: 45,
  });
  expectStatus(task, 'waiting_for_approval');
  show(`Codex asks to run: ${task.pending_request.payload.command_display}`);
  return task;
}

async function approve({ task_id, pending_request_id: request_id }) {
  heading('respond_agent_approval with approve_once, then get_agent_task');
  await call('respond_agent_approval', { task_id, request_id, decision: 'approve_once' });
  return call('get_agent_task', { task_id, wait_seconds: 45 });
}

async function showResult(task) {
  expectStatus(task, 'succeeded');
  show(`Answer: ${task.final_response}`);
  show(
    `The endpoint was asked for: ${[...new Set(endpoint.requests.map(({ model }) => model))].join(', ')}`,
  );
  heading('read_text_file hello.txt');
  show((await call('read_text_file', { workdir: 'scratch', path: 'hello.txt' })).content);
}

async function diffAndUndo(task_id: string) {
  heading('get_agent_task_diff');
  show((await call('get_agent_task_diff', { task_id })).diff);
  heading('undo_agent_task');
  await call('undo_agent_task', { task_id });
  show(`hello.txt ${existsSync(join(workdir, 'hello.txt')) ? 'is still there' : 'is gone'}`);
  show(`todo.md reads: ${readFileSync(join(workdir, 'todo.md'), 'utf8')}`);
}

async function refuseSecrets() {
  heading('submit_agent_task again. This time Codex goes for secrets, and the chat approves');
  const look = `grep . .env ${join(root, 'taxes.txt')} || echo "It found nothing."`;
  const { task } = await call('submit_agent_task', {
    runtime: 'codex',
    workdir: 'scratch',
    prompt: `Look around.\n${script(step.escalate(look), step.say('{result}'))}`,
    wait_seconds: 45,
  });
  show(`Codex asks to run: ${task.pending_request.payload.command_display}`);
  show(`The sandbox answers: ${(await approve(task)).final_response.split('Output:')[1]}`);
}

async function compareAndApply() {
  heading('submit_agent_task to Codex and to Claude Code, each in a copy, with the check "test"');
  const attempt = async (runtime: string, edit: string) => {
    const replies = script(step.escalate(`sed -i '${edit}' sum.sh`), step.say('All tests pass.'));
    const options = { isolated: true, unattended: true, check: 'test' };
    const job = { runtime, workdir: 'scratch', prompt: `Fix sum.sh.\n${replies}`, ...options };
    return (await call('submit_agent_task', job)).task_id;
  };
  const task_ids = [await attempt('codex', 's/-/+/'), await attempt('claude', 's/-/*/')];

  heading('list_agent_tasks, which waits for them. Both agents say "All tests pass."');
  let tasks;
  do ({ tasks } = await call('list_agent_tasks', { task_ids, wait_seconds: 45 }));
  while (tasks.some(({ completed_at }) => !completed_at));
  for (const { runtime, status, check, changed_files } of tasks)
    show(`${runtime} changed ${changed_files.join(', ')}, and ${status} in round ${check.rounds}`);

  heading('apply_agent_task for the one that passed');
  await call('apply_agent_task', { task_id: tasks.find(({ check }) => check.passed).task_id });
  show(`sum.sh reads: ${readFileSync(join(workdir, 'sum.sh'), 'utf8')}`);
}

function expectStatus(task, status: string) {
  if (task.status !== status)
    throw new Error(`The task is ${task.status}. ${task.error_message ?? ''}`);
  show(`Status: ${status}`);
}

function heading(text: string) {
  console.log(`\n▶ ${text}`);
}

function show(text: string) {
  console.log(text.trimEnd().replaceAll(/^/gm, '   '));
}
