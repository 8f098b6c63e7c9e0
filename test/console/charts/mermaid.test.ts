import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { CHART_NAMES, chartOf } from '../../../console/charts/charts.js';
import { createChart } from '../../../console/charts/create-chart.js';
import { toMermaid } from '../../../console/charts/mermaid.js';

test('states of one name stay apart, and no arrow crosses the border of a block', () => {
  const machine = createMachine({
    id: 'door',
    initial: 'open',
    states: {
      open: {
        initial: 'idle',
        on: { knock: { actions: 'wave' } },
        states: {
          idle: { on: { push: 'busy', pull: 'busy' } },
          busy: { on: { slam: '#door.shut.idle' } },
        },
      },
      shut: { initial: 'idle', on: { burn: 'gone' }, states: { idle: {} } },
      gone: { type: 'final' },
    },
  });
  expect(toMermaid(createChart(machine))).toBe(`stateDiagram-v2
  state "open" as open {
    direction LR
    state "idle" as open_idle
    state "busy" as open_busy
    [*] --> open_idle
    open_idle --> open_busy: push, pull
    state "in every state here" as open_any
    open_any: knock / wave
  }
  state "shut" as shut {
    direction LR
    state "idle" as shut_idle
    [*] --> shut_idle
  }
  state "gone" as gone
  [*] --> open
  open --> shut: (from busy)<br>slam<br>(to idle)
  shut --> gone: burn
  gone --> [*]`);
});

test.each(CHART_NAMES)(
  'each edge of the %s machine is one arrow, or a line in its state',
  (name) => {
    const chart = chartOf(name);
    expect(toMermaid(chart).match(/ --> \w+: |\/ enter again/g)).toHaveLength(chart.edges.length);
  },
);
