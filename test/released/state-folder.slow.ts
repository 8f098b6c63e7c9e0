import { createHash } from 'node:crypto';
import { on } from 'node:events';
import { mkdirSync, readFileSync, watch } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa, execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { listed, readTree, shell } from '../history/fixture.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';
import { rewritePaths, STORED_ROOT, serveArguments } from './state-folder.js';

/** Each has an archive here, which `make-fixture.ts` made with that release. */
const RELEASES = ['30281cc', '53b8a70'];

/** Today's server on a copy of what `release` wrote. It has no agent that it could start. */
async function openStateOf(release: string) {
  const root = scratch();
  const archive = fileURLToPath(new URL(`${release}.tar.gz`, import.meta.url));
  execaSync('tar', ['-xpzf', archive, '--no-same-owner'], { cwd: root });
  rewritePaths(join(root, 'state'), STORED_ROOT, root);
  const { tasks, later, replies } = JSON.parse(readFileSync(join(root, 'record.json'), 'utf8'));
  const env = {
    SERVERFS_AGENT_TASK_RETENTION_HOURS: '876000',
    SERVERFS_CODEX_BIN: '/bin/false',
    SERVERFS_CLAUDE_BIN: '/bin/false',
  };
  return {
    start: (...more: string[]) => startServer([...serveArguments(root), ...more], { env }),
    root,
    tasks,
    later,
    replies,
    named: (name: string) => tasks.find((task) => task.name === name),
    tree: (workdir: string) => readTree(join(root, workdir)),
  };
}

describe.for(RELEASES)('a state folder written by %s', (release) => {
  test('gives the same tasks, events, results and diffs', async () => {
    const { start, replies, named } = await openStateOf(release);
    const server = await start();

    expect(replies).not.toEqual([]);
    for (const { tool, args, result, error } of replies) {
      const call = `${tool} ${JSON.stringify(args)}`;
      if (error) {
        expect((await server.fail(tool, args)).code, call).toBe(error);
        continue;
      }
      // A reply may gain fields, and its sentences may be reworded.
      const { not_covered, note, undo, ...facts } = result;
      const reply = await server.call(tool, args);
      // The releases spelled a name beyond ASCII in octal, and gave more of a long answer at once.
      if (facts.diff) facts.diff = facts.diff.replaceAll(String.raw`na\303\257ve`, 'naïve');
      if (facts.final_response_truncated) {
        expect(reply.final_response.length, call).toBeGreaterThan(40_000);
        facts.final_response = facts.final_response.slice(0, reply.final_response.length);
      }
      expect(reply, call).toMatchObject(facts);
    }

    const { task_id: edited, submission } = named('edited');
    const { not_covered } = await server.call('get_agent_task_diff', { task_id: edited });
    expect(JSON.stringify(not_covered)).toContain('scratch.log');
    expect(await server.call('submit_agent_task', submission)).toMatchObject({ task_id: edited });

    const { task_id } = named('spooled');
    const hash = createHash('sha256');
    for (let chunk = { eof: false, next_offset_bytes: 0, text: '' }; !chunk.eof; ) {
      const offset_bytes = chunk.next_offset_bytes;
      chunk = await server.call('read_agent_task_result', { task_id, offset_bytes });
      hash.update(chunk.text);
    }
    expect((await server.call('get_agent_task', { task_id })).result).toMatchObject({
      storage: 'spool',
      sha256: hash.digest('hex'),
    });
  });

  test('lets each task be undone, the last one first', async () => {
    const { start, tasks, tree } = await openStateOf(release);
    const server = await start();
    const writers = tasks.filter(({ submission }) => submission.profile !== 'review');

    for (const { name, task_id, submission, before } of writers.reverse()) {
      expect(await server.call('undo_agent_task', { task_id }), name).toMatchObject({
        undone: true,
      });
      // Git ignores the log, so undo leaves what the first task added to it.
      const log = submission.workdir === 'app' && { 'scratch.log': '100644 x\ny\n' };
      expect(tree(submission.workdir), name).toEqual({ ...before, ...log });
    }
  });

  test('has its unfinished task ended, with a diff and a free workdir', async () => {
    const { start, named } = await openStateOf(release);
    const server = await start();
    const { task_id } = named('unfinished');

    expect(await server.call('get_agent_task', { task_id })).toMatchObject({
      status: 'interrupted',
    });
    expect(listed(await server.call('get_agent_task_diff', { task_id }))).toEqual([
      'deleted lost.txt',
    ]);
    await server.call('create_text_file', { workdir: 'lib', path: 'new.txt', content: 'new' });
  });
});

describe('what 53b8a70 had undone, redone or kept in a private copy', () => {
  test.for([
    ['undone', 'undo_agent_task', { redo: true }, true],
    ['redone', 'undo_agent_task', {}, false],
    ['unapplied', 'apply_agent_task', {}, true],
    ['applied', 'undo_agent_task', {}, false],
    ['takenBack', 'undo_agent_task', { redo: true }, true],
    ['discarded', 'apply_agent_task', { force: true }, true],
  ] as const)('%s: %s %j', async ([name, tool, args, isThere]) => {
    const { start, later, tree } = await openStateOf('53b8a70');
    const server = await start();
    const number = Object.keys(later).indexOf(name) + 1;
    const both = () => [tree('lib')[`${name}.txt`], tree('lib')[`many/${number}`]];
    const [withWork, without] = [
      [`100644 ${name}\n`, undefined],
      [undefined, `100644 packed ${number}\n`],
    ];

    expect(both()).toEqual(isThere ? without : withWork);
    await server.call(tool, { task_id: later[name], ...args });
    expect(both()).toEqual(isThere ? withWork : without);
  });
});

test('a command and the file tools work in a copy that 53b8a70 made, and git has its history', async () => {
  const { start, later, root, tree } = await openStateOf('53b8a70');
  const task_id = later.unapplied;
  const objects = join(root, 'state/copies', task_id, 'lib/.git/objects');
  shell(objects, `echo ${root}/lib/.git/objects > info/alternates`);
  const line = 'git log --oneline >/dev/null && cat unapplied.txt > more.txt';
  const { call } = await start('--git', '--command', `more=sh -c '${line}'`);
  const copy = { workdir: 'lib', task_id };

  expect(await call('run_command', { ...copy, name: 'more' })).toMatchObject({
    exit_code: 0,
    output: '',
  });
  expect((await call('read_text_file', { ...copy, path: 'more.txt' })).content).toBe('unapplied\n');
  expect((await call('inspect_git', { ...copy, view: 'log' })).commits).not.toEqual([]);
  await call('apply_agent_task', { task_id });
  expect(tree('lib')['more.txt']).toBe('100644 unapplied\n');
});

test('a workdir that came from a backup is undone with `force`, and each file is still checked', async () => {
  const { start, later, root, tree } = await openStateOf('53b8a70');
  shell(root, 'mv lib old; cp -a old lib; rm -r old');
  const server = await start();
  const task_id = later.redone;
  expect((await server.fail('undo_agent_task', { task_id })).text).toContain('force: true');

  shell(root, 'echo mine >lib/redone.txt');
  expect((await server.fail('undo_agent_task', { task_id, force: true })).code).toBe(
    'UNDO_CONFLICT',
  );
  shell(root, 'echo redone >lib/redone.txt');
  await server.call('undo_agent_task', { task_id, force: true });
  expect(tree('lib')).not.toHaveProperty(['redone.txt']);
});

test.for(['history', 'history/history.sqlite3-wal'])(
  'a start that is killed while it writes %s loses nothing',
  async (written) => {
    const { start, later, root, tree } = await openStateOf('53b8a70');
    const path = join(root, 'state', written);
    mkdirSync(dirname(path), { recursive: true });
    const watcher = watch(dirname(path));
    const main = createRequire(import.meta.url).resolve('#main');
    const child = execa(process.execPath, [main, ...serveArguments(root)], {
      env: { HOME: scratch(), SERVERFS_AGENT_TASK_RETENTION_HOURS: '876000' },
      extendEnv: false,
      reject: false,
    });
    for await (const [, name] of on(watcher, 'change')) if (name === basename(path)) break;
    child.kill('SIGKILL');
    watcher.close();
    await child;

    await (await start()).call('undo_agent_task', { task_id: later.undone, redo: true });
    expect(tree('lib')['undone.txt']).toBe('100644 undone\n');
  },
);
