import assert from 'node:assert/strict';
import { join } from 'node:path';
import { alternate, timed } from '../measure.js';
import { countFiles, newRepository } from '../repository.js';
import type { Row, Stage } from '../stage.js';
import { ratioLine } from '../table.js';
import { promptFor, WITH_CODEX } from '../work.js';

const FILES = 20_000;
const TARGET = { against: 'git worktree add', atMost: 1.5 };

type Server = Awaited<ReturnType<Stage['serverFs']>>;

/** A Bridge's first copy also fills its snapshot store, so it is timed apart from later ones. */
export const copy: Row = async (stage) => {
  const { folder, git } = newRepository(stage, FILES);
  let server: Server;
  async function first() {
    server = await stage.serverFs(folder, ...WITH_CODEX, '--extras');
    await server.call('list_agent_runtimes');
    return timeCopy(server);
  }
  function worktree() {
    const tree = join(stage.fixtures.emptyFolder(), 'tree');
    return timed(
      async () => git('worktree', 'add', '--quiet', '--detach', tree),
      () => assert.equal(countFiles(tree), FILES),
    )();
  }

  const rounds = { warmUps: 0, rounds: 7 };
  const firsts = await alternate(rounds, first, worktree);
  const laters = await alternate(rounds, () => timeCopy(server), worktree);
  return [
    ratioLine('First private copy of 20,000 files', firsts, TARGET),
    ratioLine('A later private copy', laters, TARGET),
  ];
};

async function timeCopy(server: Server) {
  return timed(
    () => untilReady(server),
    async ({ task_id, coverage }) => {
      const { status } = await server.call('get_agent_task', { task_id, wait_seconds: 45 });
      assert.deepEqual([coverage, status], ['whole', 'succeeded']);
    },
  )();
}

/** A copy is ready when its first snapshot is, which the event `undo.coverage` reports. */
async function untilReady({ call }: Server) {
  const task = { runtime: 'codex', workdir: 'work', prompt: promptFor([]), isolated: true };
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
