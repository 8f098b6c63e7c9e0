import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { Drawing } from '../../charts/drawing.js';
import type { TestPath } from '../../charts/test-path.js';
import { choose, chosen } from '../address.js';
import { useLoaded } from '../bridge/use-loaded.js';
import { LastState } from '../chart/progress.js';
import { WithChart } from '../chart/with-chart.js';
import { Failure, Hint, Section } from '../parts.js';
import { Picker } from './picker.js';

/** A machine by itself, and its generated test paths to step through. It needs no Bridge. */
export function TestPathsView({ drawing }: { drawing: Drawing }): VNode {
  const { value: paths, error } = useLoaded<TestPath[]>(`test-paths/${drawing.name}`);
  const { index, position } = chosenStep(drawing.name);
  const path = paths?.[index] ?? [];
  const past = path.slice(0, position);
  const states = past.flatMap((step) => step.states);

  const goTo = (to: number, onPath = index): void =>
    choose({ step: `${drawing.name}-${onPath}-${to}` });
  const move = (by: number): void => goTo(Math.max(0, Math.min(past.length + by, path.length)));
  useArrowKeys(move);

  const steps = (
    <Section title="Steps" class="steps">
      <ol>
        {path.map((step, at) => (
          <li>
            <button
              type="button"
              aria-current={at + 1 === past.length ? 'step' : undefined}
              onClick={() => goTo(at + 1)}
            >
              <code>{step.event}</code> <span>{step.states.at(-1)}</span>
            </button>
          </li>
        ))}
      </ol>
    </Section>
  );

  return (
    <WithChart
      title={`The ${drawing.name} machine`}
      drawing={drawing}
      marks={{ states, taken: past.flatMap(({ edges }) => edges), possible: [] }}
      standing="current"
      rest={
        <>
          {paths && steps}
          <LastState drawing={drawing} path={states} standing="current" />
        </>
      }
    >
      <Failure error={error} />
      {!paths && !error && <Hint>Generating the test paths…</Hint>}
      {paths && <Picker paths={paths} chosenIndex={index} onChoice={(next) => goTo(1, next)} />}
      <p>
        <button type="button" onClick={() => move(-1)}>
          ← Back
        </button>{' '}
        <button type="button" onClick={() => move(1)}>
          Next →
        </button>{' '}
        <span class="hint">
          Step {past.length} of {path.length}
        </span>
      </p>
    </WithChart>
  );
}

/** The address has it as `task-12-3`. Before the first step, the chart shows the happy path. */
function chosenStep(machine: string): { index: number; position: number } {
  const [, name, index, position] = /^(\w+)-(\d+)-(\d+)$/.exec(chosen('step')) ?? [];
  if (name !== machine) return { index: 0, position: 0 };
  return { index: Number(index), position: Number(position) };
}

const MOVES: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

function useArrowKeys(move: (by: number) => void): void {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const by = MOVES[event.key];
      const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
      // These controls need the arrow keys themselves.
      const isTaken = document.activeElement?.matches('[type=search], select, .viewport');
      if (by === undefined || isModified || isTaken) return;
      event.preventDefault();
      move(by);
    }
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, [move]);
}
