import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { chartOf } from '../../../console/charts/charts.js';
import { createChart } from '../../../console/charts/create-chart.js';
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
    'live.starting.launching live.working cleanup cleanup.killing cleanup.snapshotting done',
  ],
  ['discovery', 'live.listing cleanup cleanup.killing done'],
  ['supervisor', 'serving draining stopped'],
  ['recovery', 'snapshotting recording done'],
] as const)('the happy path of the %s machine leads to %s', (name, targets) => {
  const happy = chartOf(name).edges.filter(({ isHappy }) => isHappy);
  expect(happy.map(({ target }) => target)).toEqual(targets.split(' '));
});
