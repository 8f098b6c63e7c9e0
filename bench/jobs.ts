// Everyday jobs, done as a chat would do them. The benchmark and a test both count their calls.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gitIn, IDENTITY } from '../test/support/git.js';
import { script, step } from '../test/support/model-endpoint.js';
import { writeFiles } from '../test/support/scratch.js';
import { EVENING_CHECK, EVENING_FILES, EVENING_JOBS } from './evening-jobs.js';
import { PAPER_JOBS } from './paper-jobs.js';

type Call = (tool: string, args: Record<string, unknown>) => Promise<ReturnType<typeof JSON.parse>>;

export interface Job {
  readonly work: string;
  readonly atMost: { readonly calls: number; readonly bytes?: number };
  /** Only the calls made with `call` are counted. */
  ours(call: Call, folder: string, uncounted: Call): Promise<void>;
  /** Absent where server-filesystem cannot do the job. */
  peer?(call: Call, folder: string): Promise<void>;
}

const TEST = `test='${process.execPath}' check.mjs`;
export const JOB_FLAGS = [
  '--write',
  '--extras',
  '--git',
  '--agents=codex,claude,small',
  `--command=${EVENING_CHECK}`,
  `--command=pass='${process.execPath}' -e 'for (let n = 0; n < 400; n++) console.log("ok", n, "adds two numbers")'`,
  `--command=${TEST}`,
];

const workdir = 'work';
const FILES = ['a', 'b', 'c', 'd', 'e'].map((name) => `src/${name}.js`);
const source = (name: string) => `export const twice = () => ${name}() + ${name}();\n`;
const submission = { workdir, wait_seconds: 45, brief: true };

/** Makes `folder` the repository that each job starts from, and gives `home` a git identity. */
export function prepareJob(folder: string, home: string) {
  writeFiles(home, { '.gitconfig': IDENTITY });
  writeFiles(folder, {
    ...Object.fromEntries(FILES.map((path) => [path, source('getUser')])),
    ...EVENING_FILES,
    'check.mjs': "console.error('FAIL sum: expected 3, got 4');\nprocess.exit(1);\n",
  });
  const git = gitIn(folder);
  git('init', '-q');
  git('add', '-A');
  git('commit', '-qm', 'Start');
}

/** Wraps `call`, and adds up its calls and the bytes of the JSON that they return. */
export function counting(call: Call) {
  const used = { calls: 0, bytes: 0 };
  const counted: Call = async (tool, args) => {
    const result = await call(tool, args);
    used.calls += 1;
    used.bytes += Buffer.byteLength(JSON.stringify(result));
    return result;
  };
  return { used, call: counted };
}

function assertRenamed(folder: string) {
  for (const path of FILES)
    assert.equal(readFileSync(join(folder, path), 'utf8'), source('loadUser'));
}

export const JOBS: Job[] = [
  {
    work: 'Rename in five files',
    atMost: { calls: 2 },
    async ours(call, folder) {
      const { matches } = await call('search_text', { workdir, query: 'getUser' });
      const edits = [{ old_text: 'getUser', new_text: 'loadUser', replace_all: true }];
      const files = matches.map(({ path, revision }) => ({
        path,
        expected_revision: revision,
        edits,
      }));
      await call('edit_text_files', { workdir, files });
      assertRenamed(folder);
    },
    // It cannot search in files, so it lists and reads them.
    async peer(call, folder) {
      const found = await call('search_files', { path: folder, pattern: 'src/*.js' });
      const paths = found.content.split('\n');
      await call('read_multiple_files', { paths });
      const edits = [{ oldText: source('getUser'), newText: source('loadUser') }];
      for (const path of paths) await call('edit_file', { path, edits });
      assertRenamed(folder);
    },
  },
  {
    work: 'Run the tests and read the failure',
    atMost: { calls: 1 },
    async ours(call) {
      const { exit_code, output } = await call('run_command', { workdir, name: 'test' });
      assert.deepEqual([exit_code, output], [1, 'FAIL sum: expected 3, got 4\n']);
    },
  },
  {
    work: 'Review the changes and commit',
    atMost: { calls: 2 },
    async ours(call, folder) {
      writeFiles(folder, { 'src/a.js': source('loadUser'), 'src/new.js': 'const isNew = true;\n' });
      const { files, patch } = await call('inspect_git', { workdir, view: 'diff' });
      assert.match(patch, /\+.*loadUser[^]*\+const isNew/);
      const paths = files.map(({ path }) => path);
      await call('commit_changes', { workdir, paths, message: 'Rename getUser' });
      assert.equal(gitIn(folder)('status', '--porcelain'), '');
    },
  },
  {
    work: 'A task with one approval',
    atMost: { calls: 2 },
    async ours(call) {
      const prompt = script(step.escalate('echo approved'), step.say('{result}'));
      const { task } = await call('submit_agent_task', { ...submission, runtime: 'codex', prompt });
      const { task_id, pending_request_id: request_id } = task;
      const answer = { task_id, request_id, decision: 'approve_once', wait_seconds: 45 };
      const { task: ended } = await call('respond_agent_approval', { ...answer, brief: true });
      assert.match(ended.final_response, /approved/);
    },
  },
  {
    work: 'A task that writes three files',
    atMost: { calls: 1 },
    async ours(call, folder) {
      const paths = ['x.txt', 'y.txt', 'src/z.txt'].map((name) => join(folder, name));
      const prompt = script(...paths.map((path) => step.write(path, 'new')), step.say('Done.'));
      const request = { ...submission, runtime: 'claude', prompt, accept_edits: true };
      assert.equal((await call('submit_agent_task', request)).status, 'succeeded');
      for (const path of paths) assert.equal(readFileSync(path, 'utf8'), 'new');
    },
  },
  {
    work: 'One poll of a task',
    atMost: { calls: 1, bytes: 600 },
    async ours(call, _folder, uncounted) {
      const prompt = script(step.shell('echo checking'), step.hang());
      const { task_id } = await uncounted('submit_agent_task', {
        workdir,
        runtime: 'codex',
        prompt,
      });
      let view = { usage: null };
      while (!view.usage) view = await uncounted('get_agent_task', { task_id, wait_seconds: 0.1 });
      assert.equal((await call('get_agent_task', { task_id, brief: true })).status, 'running');
      await uncounted('cancel_agent_task', { task_id });
    },
  },
  {
    work: 'A passing test run',
    atMost: { calls: 1, bytes: 800 },
    async ours(call) {
      assert.match(
        (await call('run_command', { workdir, name: 'pass' })).output,
        /^ok .*\n[^]*ok 399 /,
      );
    },
  },
  {
    work: 'A finished task with a one-word answer',
    atMost: { calls: 1, bytes: 400 },
    async ours(call) {
      const request = { ...submission, runtime: 'codex', prompt: script(step.say('Done.')) };
      assert.equal((await call('submit_agent_task', request)).task.final_response, 'Done.');
    },
  },
  ...EVENING_JOBS,
  ...PAPER_JOBS,
];
