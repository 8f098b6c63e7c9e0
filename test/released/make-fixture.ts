/**
 * Makes a release write a state folder, and keeps it with the replies that the release gave.
 *
 *     npx tsx test/released/make-fixture.ts BUILT_CHECKOUT_OF_THE_RELEASE test/released/NAME.tar.gz
 *
 * The release runs the real Codex and Claude Code against its own scripted model. Nothing that it
 * wrote is altered, but for the folder in its paths. A fixture is made once and never again.
 */
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execaSync } from 'execa';
import { readTree, shell as runIn } from '../history/fixture.js';
import { rewritePaths, STORED_ROOT, serveArguments } from './state-folder.js';

const [release, output] = process.argv.slice(2).map((path) => resolve(path)) as [string, string];
const fromRelease = (path: string) => import(join(release, 'test/support', path));
const { launchServer } = await fromRelease('mcp-client.ts');
const { script, startModelEndpoint, step } = await fromRelease('model-endpoint.ts');
const { createProviders } = await fromRelease('providers.ts');

const root = realpathSync(mkdtempSync(join(tmpdir(), 'serverfs-')));
const shell = (commands: string) => runIn(root, commands);
shell(`mkdir -p app/src app/old app/build lib; cd app
  printf 'one\\r\\ntwo\\r\\n' >crlf.txt; echo 'grüße' >src/naïve.txt; printf 'a\\0b' >image.bin
  echo true >run.sh; echo notes >notes.md; echo gone >old/file.txt; chmod 750 old
  echo build/ >.gitignore; echo x >scratch.log; echo '*.log' >>.gitignore; ln -s crlf.txt link
  cd ../lib; echo kept >kept.txt; echo lost >lost.txt
  mkdir many; for n in $(seq 70); do echo packed $n >many/$n; done
  git init -q --template=; git add .; git commit -qm one; git gc -q`);

const endpoint = await startModelEndpoint();
const { env } = createProviders(join(root, 'user'), endpoint, {
  codex: 'sandbox_mode = "danger-full-access"',
});
const start = () => launchServer(serveArguments(root), { env });
let server = await start();

const tasks: { name: string; submission: object; task_id: string; before: object }[] = [];
const wait = (task_id: string) => server.call('get_agent_task', { task_id, wait_seconds: 45 });

async function submit(name: string, steps: unknown[], more: Record<string, string> = {}) {
  const submission = { runtime: 'codex', workdir: 'app', prompt: script(...steps), ...more };
  const before = readTree(join(root, submission.workdir));
  const { task_id } = await server.call('submit_agent_task', submission);
  tasks.push({ name, submission, task_id, before });
  return task_id as string;
}

async function submitAndHold(name: string, command: string, more?: Record<string, string>) {
  const gate = endpoint.gate();
  const task_id = await submit(name, [step.shell(command), gate.step], more);
  await gate.reached;
  return task_id;
}

const EDITS = `sed -i s/one/uno/ crlf.txt; echo mehr >>src/naïve.txt; printf 'c\\0d' >image.bin
  chmod 755 run.sh; rm -r old; ln -sfn notes.md link; ln -s src shortcut; echo y >>scratch.log
  mkdir -p new/deep; printf 'no newline' >new/deep/file.txt`;
const edited = await submit('edited', [step.shell(EDITS), step.say('Edited.')], {
  model: 'some-model',
  correlation_id: 'label',
  idempotency_key: 'key',
});
await wait(edited);

const long = step.say('A long answer, in more than one chunk: größer.\n', 6000);
await wait(await submit('spooled', [long], { continue_from_task_id: edited }));

const asking = [step.shell('mv notes.md NOTES.md'), step.ask('Which colour?'), step.say('Moved.')];
const asked = await submit('asked', asking, { runtime: 'claude' });
const nextRequest = async () => ({
  task_id: asked,
  request_id: (await wait(asked)).pending_request_id,
});
await server.call('respond_agent_approval', { ...(await nextRequest()), decision: 'approve_once' });
const [{ question_id }] = (await wait(asked)).pending_request.payload.questions;
const answers = [{ question_id, text: 'Green' }];
await server.call('answer_agent_question', { ...(await nextRequest()), answers });
await wait(asked);

await wait(await submit('review', [step.say('Fine.')], { runtime: 'claude', profile: 'review' }));
await wait(await submit('failed', [step.shell('echo three >>crlf.txt'), step.fail(400)]));

const cancelled = await submitAndHold('cancelled', 'rm run.sh');
await server.call('cancel_agent_task', { task_id: cancelled });
await wait(cancelled);

await submitAndHold('stopped', 'echo half >half.txt');
await server.close();
server = await start();

const replies: object[] = [];
async function record(tool: string, args: object) {
  const { structuredContent: result, isError, text } = await server.raw(tool, args);
  replies.push(
    isError ? { tool, args, error: /[A-Z_]{3,}/.exec(text)![0] } : { tool, args, result },
  );
}
await record('list_agent_tasks', { workdir: 'app' });
for (const { task_id } of tasks) {
  await record('get_agent_task', { task_id });
  await record('read_agent_task_events', { task_id });
  await record('read_agent_task_result', { task_id, max_bytes: 100 });
  await record('get_agent_task_diff', { task_id });
}

/** Tasks in `lib` that were undone, redone or run in a private copy, by what became of them. */
const later: Record<string, string> = {};
async function runThen(name: string, isolated: boolean, ...calls: [string, object?][]) {
  const number = Object.keys(later).length + 1;
  const prompt = script(
    step.shell(`echo ${name} >${name}.txt; rm many/${number}`),
    step.say('Ok.'),
  );
  const submission = { runtime: 'codex', workdir: 'lib', prompt, isolated };
  const { task_id } = await server.call('submit_agent_task', submission);
  await wait(task_id);
  for (const [verb, more] of calls) await server.call(`${verb}_agent_task`, { task_id, ...more });
  await record('get_agent_task_diff', { task_id });
  later[name] = task_id;
}
await runThen('undone', false, ['undo']);
await runThen('redone', false, ['undo'], ['undo', { redo: true }]);
await runThen('unapplied', true);
await runThen('applied', true, ['apply']);
await runThen('takenBack', true, ['apply'], ['undo']);
await runThen('discarded', true, ['discard']);

// The last task is left for the next release to clean up. Its guard frees the workdir.
await submitAndHold('unfinished', 'rm lost.txt', { workdir: 'lib' });
server.child.kill('SIGKILL');
await server.close();
await endpoint.close();
shell('flock state/locks/02.lock true');

rewritePaths(join(root, 'state'), root, STORED_ROOT);
writeFileSync(join(root, 'record.json'), JSON.stringify({ tasks, later, replies }, null, 2));
const plain = ['--owner=0', '--group=0', '--numeric-owner', '--sort=name', '--exclude=*.sock'];
execaSync('tar', ['-czf', output, ...plain, 'app', 'lib', 'state', 'record.json'], { cwd: root });
rmSync(root, { recursive: true });
