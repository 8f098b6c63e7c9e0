import { expect, test } from 'vitest';
import { chartOf } from '../../../../console/charts/charts.js';
import { pathMarksOf } from '../../../../console/page/chart/path-marks.js';
import { FAULTS } from '../../../../machines/task/faults.js';

const { edges } = chartOf('task');
const RUNNING = 'live.working.running';
const WAITING = 'live.working.waiting.approval';

test('a move that only one edge explains is taken, into and out of nested states', () => {
  expect(pathMarksOf(edges, [RUNNING, 'live.working.advising', WAITING, RUNNING])).toMatchObject({
    taken: [
      `${RUNNING}>live.working.advising`,
      `live.working.advising>${WAITING}`,
      `live.working.waiting>${RUNNING}`,
    ],
    possible: [],
  });
});

test.each([
  ['live.answered', 'succeeded', null, 'live.answered'],
  [RUNNING, 'failed', 'The provider refused.', 'live.working'],
  [RUNNING, 'failed', FAULTS.silent.message, RUNNING],
  [RUNNING, 'cancelled', null, 'live'],
  [RUNNING, 'interrupted', FAULTS.deadline.message, 'live'],
  [WAITING, 'interrupted', FAULTS.unanswered.message, 'live.working.waiting'],
] as const)(
  'a task that left %s as %s (%s) did so from %s',
  (from, status, error_message, source) => {
    expect(pathMarksOf(edges, [from, 'cleanup.closing'], { status, error_message })).toMatchObject({
      taken: [`${source}>cleanup`],
      possible: [],
    });
  },
);

test('where two edges explain an ending, neither is said to be taken', () => {
  const ending = { status: 'cancelled', error_message: null } as const;
  expect(pathMarksOf(edges, [WAITING, 'cleanup.closing'], ending)).toMatchObject({
    taken: [],
    possible: ['live.working.waiting>cleanup', 'live>cleanup'],
  });
});
