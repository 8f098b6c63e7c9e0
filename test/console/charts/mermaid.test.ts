import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { createChart } from '../../../console/charts/create-chart.js';
import { toMermaid } from '../../../console/charts/mermaid.js';

test('states of one name stay apart, and an arrow between blocks stands outside both', () => {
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
    state "idle" as open_idle
    state "busy" as open_busy
    [*] --> open_idle
    open_idle --> open_busy: push, pull
  }
  state "shut" as shut {
    state "idle" as shut_idle
    [*] --> shut_idle
  }
  state "gone" as gone
  [*] --> open
  shut --> gone: burn
  open_busy --> shut_idle: slam
  gone --> [*]
  note left of open: knock / wave`);
});
