import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { chartOf } from '../../../console/charts/charts.js';
import { createChart } from '../../../console/charts/create-chart.js';
import { reactionLines } from '../../../console/charts/labels.js';
import { flatten } from '../../../console/charts/nesting.js';

const task = chartOf('task');
const labelsOf = (id: string) =>
  task.edges.find((edge) => edge.id === id)?.triggers.map(({ label }) => label);

test('transitions between the same two states are one edge, with their guards and delays', () => {
  expect(labelsOf('cleanup.killing>cleanup.snapshotting')).toEqual([
    'onDone [isProven]',
    'onDone',
    'onError',
    'after killLimit (10 s)',
  ]);
});

test('a delay that is a setting shows its default', () => {
  expect(labelsOf('live>cleanup')).toContain('after deadline (default 2 h)');
});

test('a delay of unknown length is an error, not a blank label', () => {
  const machine = createMachine({ initial: 'a', states: { a: { after: { nap: 'b' } }, b: {} } });
  expect(() => createChart(machine)).toThrow('no length for the delay nap');
});

test("a new machine's own delays need no entry in the console", () => {
  const machine = createMachine(
    { initial: 'a', states: { a: { after: { nap: 'b', rest: 'b' } }, b: {} } },
    { delays: { nap: 50, rest: () => 1 } },
  );
  expect(createChart(machine).edges[0]?.triggers.map(({ label }) => label)).toEqual([
    'after nap (50 ms)',
    'after rest (varies)',
  ]);
});

test('events that have the same guard and actions share lines', () => {
  const read = { actions: 'read' };
  const names = ['a', 'b', 'c', 'd', 'e'].map((letter) => letter.repeat(15));
  const on = {
    ...Object.fromEntries(names.map((name) => [name, read])),
    put: { ...read, guard: 'isOpen' },
    drop: { actions: 'remove' },
    post: { ...read, guard: 'isOpen' },
  };
  expect(reactionLines(createChart(createMachine({ on })).root.reactions)).toEqual([
    `${names.slice(0, 3).join(', ')} / read`,
    `${names.slice(3).join(', ')} / read`,
    'put, post [isOpen] / read',
    'drop / remove',
  ]);
});

test('a state lists its own actions, and the events that do not leave it', () => {
  const state = (id: string) => flatten(task.root).find((each) => each.id === id);
  expect(state('live.starting.launching')?.effects).toEqual(['entry / launchProvider']);
  expect(state('live.working')?.reactions[0]).toMatchObject({
    label: 'message',
    actions: ['steerProvider'],
  });
});

test.each([
  [
    'task',
    'live.starting.launching live.working live.answered cleanup cleanup.killing cleanup.snapshotting done',
  ],
  ['discovery', 'live.listing cleanup cleanup.killing done'],
  ['takeover', 'hosting stopping stopped'],
  ['supervisor', 'serving draining stopped'],
  ['recovery', 'snapshotting recording done'],
] as const)('the happy path of the %s machine leads to %s', (name, targets) => {
  const happy = chartOf(name).edges.filter(({ isHappy }) => isHappy);
  expect(happy.map(({ target }) => target)).toEqual(targets.split(' '));
});
