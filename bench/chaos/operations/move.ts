import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { onceFree } from '../checks.js';
import type { Operation, Trial } from '../trial.js';
import { readTree, type Tree } from './project.js';
import { watching } from './watching.js';

/** Undo, redo and apply each move the workdir from one tree to another. */
export const MOVE = {
  faults: ['kill Bridge', 'kill server', 'fill state', 'fill workdir'],
  moments: { sent: 40, writing: 25 },
} satisfies Partial<Operation>;

interface Move {
  readonly tool: string;
  readonly args: object;
  readonly goal: Tree;
  /** The arguments with which `undo_agent_task` reverses it. */
  readonly back: object;
}

/** Checks that the move can be finished by calling it again, and can then be taken back. */
export async function disturbMove(trial: Trial, { tool, args, goal, back }: Move) {
  const { workdir, deployment } = trial.site;
  const move = (more = {}) => deployment.server.call(tool, { ...args, ...more });
  const start = readTree(workdir);
  let isAcknowledged = false;
  await watching(
    workdir,
    () => trial.reach('writing'),
    () =>
      trial.disturb(async () => {
        trial.reach('sent');
        await move();
        isAcknowledged = true;
      }),
  );
  // If only the server was killed, the move goes on, and a dry run is refused until its end.
  await onceFree(() => move({ dry_run: true }));
  const left = readTree(workdir);
  for (const path of Object.keys({ ...start, ...left })) {
    const isWhole = [start[path], goal[path]].includes(left[path]);
    // A folder gets its mode last, and a link is removed before it is made again.
    const isOnTheWay =
      (left[path]?.startsWith('folder') ?? start[path]!.startsWith('link')) ||
      path.includes('.serverfs-tmp-');
    assert(isWhole || isOnTheWay, `${path} is neither as before nor as after`);
  }
  const isDone = isDeepStrictEqual(left, goal);
  assert(isDone || !isAcknowledged, 'an acknowledged move is not complete');

  await move();
  assert.deepEqual(readTree(workdir), goal);
  await deployment.server.call('undo_agent_task', { ...back });
  assert.deepEqual(readTree(workdir), start);
  if (isDone) return 'done';
  return isDeepStrictEqual(left, start) ? 'not begun' : 'half done';
}
