import assert from 'node:assert/strict';
import { createId } from '../../bridge/tasks/ids.js';
import { openDatabase } from '../../persistence/open-database.js';
import { alternate, type Side, timed } from '../measure.js';
import type { Row, Stage } from '../stage.js';
import { ratioLine } from '../table.js';
import { ANSWER, runTask, WITH_CODEX } from '../work.js';

const ROUNDS = { warmUps: 200, rounds: 1000 };
const TARGET = { against: '100 tasks', atMost: 1.5 };
const PAGE = 20;

export const history: Row = async (stage) => {
  const [many, few] = [await serveHistory(stage, 100_000), await serveHistory(stage, 100)];
  return [
    ratioLine('Get one of 100,000 tasks', await alternate(ROUNDS, get(many), get(few)), TARGET),
    ratioLine('List 20 of 100,000 tasks', await alternate(ROUNDS, list(many), list(few)), TARGET),
  ];
};

type History = Awaited<ReturnType<typeof serveHistory>>;

/** Each call asks for another task, far from the last. */
function get({ call, ids }: History): Side {
  let index = 0;
  return timed(
    () => call('get_agent_task', { task_id: ids[(index = (index + 7919) % ids.length)] }),
    (task) => assert.deepEqual([task.task_id, task.final_response], [ids[index], ANSWER]),
  );
}

function list({ call, ids }: History): Side {
  const newest = ids.slice(-PAGE).reverse();
  return timed(
    () => call('list_agent_tasks', { workdir: 'work', status: 'succeeded', limit: PAGE }),
    ({ tasks }) =>
      assert.deepEqual(
        tasks.map(({ task_id }) => task_id),
        newest,
      ),
  );
}

/** A server whose database holds one real task, and copies of it. */
async function serveHistory(stage: Stage, count: number) {
  const [folder, stateDir] = [stage.fixtures.emptyFolder(), stage.fixtures.emptyFolder()];
  const start = () => stage.serverFs(folder, ...WITH_CODEX, '--extras', '--state-dir', stateDir);
  const first = await start();
  const { task_id } = await runTask(first);
  await first.client.close();

  const copies = Array.from({ length: count - 1 }, () => createId('agt'));
  copyTask(stateDir, task_id, copies);
  return { ...(await start()), ids: [task_id as string, ...copies] };
}

function copyTask(stateDir: string, original: string, copies: string[]) {
  const database = openDatabase(stateDir);
  database.transaction(() => {
    for (const table of ['tasks', 'task_details']) {
      const columns = database.pragma(`table_info(${table})`) as { name: string }[];
      const values = columns.map(({ name }) => (name === 'task_id' ? 'copy.value' : name));
      database
        .prepare(
          `INSERT INTO ${table} SELECT ${values.join()} FROM ${table}, json_each(?) AS copy
           WHERE task_id = ? ORDER BY copy.key`,
        )
        .run(JSON.stringify(copies), original);
    }
  })();
  database.close();
}
