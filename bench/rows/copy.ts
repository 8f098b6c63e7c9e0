import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deepPathOf } from '../fixtures.js';
import { alternate, percentile, timed } from '../measure.js';
import type { Row, Stage } from '../stage.js';
import { ratioLine, withinLine } from '../table.js';
import { promptFor, WITH_CODEX } from '../work.js';

const ROUNDS = { warmUps: 0, rounds: 9 };
const against = 'git worktree add';
const workdir = 'work';

type Server = Awaited<ReturnType<Stage['serverFs']>>;

/** A Bridge's first copy also fills its history, so it is timed apart from later ones. */
export const copy: Row = async (stage) => {
  const edited = Array.from({ length: ROUNDS.rounds }, (_, index) => deepPathOf(index * 30));
  const { BENCH_FILES: own } = process.env;
  const { folder, git } = own
    ? stage.fixtures.own(own, Object.fromEntries(edited.map((path) => [path, 'compute\n'])))
    : stage.fixtures.deep();
  const tasks: string[] = [];
  let server: Server;
  // Otherwise one side would wait for the disk to take what the other wrote.
  const flush = () => execFileSync('sync', ['--file-system', folder]);

  function later() {
    flush();
    return timed(
      () => untilReady(server),
      async ({ task_id, coverage }) => {
        const { status } = await server.call('get_agent_task', { task_id, wait_seconds: 45 });
        assert.deepEqual([coverage, status], ['whole', 'succeeded']);
        tasks.push(task_id);
      },
    )();
  }
  async function first() {
    await server?.client.close();
    server = await stage.serverFs(folder, ...WITH_CODEX, '--extras');
    await server.call('list_agent_runtimes');
    return later();
  }
  function worktree() {
    const tree = join(stage.fixtures.emptyFolder(), 'tree');
    flush();
    return timed(
      async () => git('worktree', 'add', '--quiet', '--detach', tree),
      () => assert(existsSync(join(tree, edited.at(-1)!))),
    )();
  }

  const firsts = await alternate({ ...ROUNDS, rounds: 3 }, first, worktree);
  tasks.length = 0;
  const laters = await alternate(ROUNDS, later, worktree);
  const [applies, discards] = [[] as number[], [] as number[]];
  for (const [index, task_id] of tasks.entries()) {
    const file = { workdir, task_id, path: edited[index]! };
    const { revision: expected_revision } = await server!.call('stat_file', file);
    const edits = [{ old_text: 'compute', new_text: 'edited' }];
    await server!.call('edit_text_file', { ...file, expected_revision, edits });
    const apply = timed(
      () => server.call('apply_agent_task', { task_id }),
      () => assert.match(readFileSync(join(folder, file.path), 'utf8'), /edited/),
    );
    applies.push(await apply());
  }
  for (const task_id of tasks) {
    const discard = timed(
      () => server.call('discard_agent_task', { task_id }),
      ({ discarded }) => assert(discarded),
    );
    discards.push(await discard());
  }
  // Other rows share the tree.
  git('checkout', '--quiet', '--', '.');

  return [
    ratioLine('First private copy of the deep tree', firsts, { against, atMost: 2 }),
    ratioLine('A later private copy', laters, { against, atMost: 1 }),
    withinLine('Apply one line from it', percentile(applies, 50), { atMost: 500 }),
    withinLine('Discard it', percentile(discards, 50), { atMost: 500 }),
  ];
};

/** A copy is ready when its first snapshot is, which the event `undo.coverage` reports. */
async function untilReady({ call }: Server) {
  const task = { runtime: 'codex', workdir, prompt: promptFor([]), isolated: true };
  const { task_id } = await call('submit_agent_task', task);
  for (let after_event_id = 0; ; ) {
    const page = await call('read_agent_task_events', {
      task_id,
      after_event_id,
      wait_seconds: 45,
    });
    const ready = page.events.find(({ event_type }) => event_type === 'undo.coverage');
    if (ready) return { task_id, coverage: ready.payload.coverage };
    assert.notDeepEqual(page.events, []);
    after_event_id = page.next_after_event_id;
  }
}
