import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { alternate, type Side, timed } from '../measure.js';
import { countFiles, newRepository } from '../repository.js';
import type { Row, Stage } from '../stage.js';
import { ratioLine } from '../table.js';

const workdir = 'work';

/** Runs the command `rm` off the clock, and times its undo. */
async function undoingRemoval(stage: Stage, folder: string, paths: string[]): Promise<Side> {
  const files = countFiles(folder);
  const { call } = await stage.serverFs(folder, '--write', '--extras', '--command=rm=rm -r ...');
  return async () => {
    const { task_id } = await call('run_command', { workdir, name: 'rm', args: paths });
    return timed(
      () => call('undo_agent_task', { task_id }),
      ({ complete }) => assert.deepEqual([complete, countFiles(folder)], [true, files]),
    )();
  };
}

export const undo: Row = async (stage) => {
  const files = 5000;
  const theirs = newRepository(stage, files);
  const times = await alternate(
    { warmUps: 1, rounds: 3 },
    await undoingRemoval(stage, newRepository(stage, files).folder, ['src']),
    () => {
      rmSync(join(theirs.folder, 'src'), { recursive: true });
      return timed(
        async () => theirs.git('checkout', '-q', '--', '.'),
        () => assert.equal(countFiles(theirs.folder), files),
      )();
    },
  );

  const hundred = Array.from({ length: 100 }, (_, index) => `src/0/${index}.txt`);
  const among = (count: number) =>
    undoingRemoval(stage, newRepository(stage, count, count).folder, hundred);
  const growth = await alternate({ warmUps: 1, rounds: 3 }, await among(20_000), await among(2000));
  return [
    ratioLine('Undo 5,000 deleted files', times, { against: 'git checkout', atMost: 3 }),
    ratioLine('Undo 100 files in a folder of 20,000', growth, { against: 'of 2,000', atMost: 3 }),
  ];
};

/** Every page lists the same files, so a later one should cost what the first does. */
export const diffPages: Row = async (stage) => {
  const { folder } = newRepository(stage, 6000);
  const { call } = await stage.serverFs(folder, '--write', '--extras', '--command=rm=rm -r src');
  const { task_id } = await call('run_command', { workdir, name: 'rm' });
  const page = (offset: number) => call('get_agent_task_diff', { task_id, offset });
  let late = 0;
  for (let number = 1; number < 135; number++) late = (await page(late)).next_offset;
  const reading = (offset: number) =>
    timed(
      () => page(offset),
      ({ diff }) => assert.match(diff, /-line of file/),
    );
  const times = await alternate({ warmUps: 3, rounds: 15 }, reading(late), reading(0));
  return [ratioLine('Page 135 of a diff', times, { against: 'page 1', atMost: 1.5 })];
};
