import type { Drawing } from '../charts/drawing.js';
import type { TestPath, TestPathStep } from '../charts/test-path.js';
import { showChart } from './canvas.js';
import { button, byId, fill, html } from './dom.js';
import { code, hint, section, stateSection } from './parts.js';
import { load, sentenceOf } from './server.js';
import { testPathPicker } from './test-path-picker.js';
import type { View } from './view.js';

const KEYS: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

/** A machine by itself, and its generated test paths to step through. It needs no Bridge. */
export function openTestPaths(drawing: Drawing): View {
  const mark = showChart(drawing, `The ${drawing.name} machine`);
  const steps = html('ol');
  const state = html('div');
  const picker = html('div', {}, hint('Generating the test paths…'));
  const controls = html(
    'p',
    { class: 'controls' },
    button('← Back', () => go(position - 1)),
    button('Next →', () => go(position + 1)),
  );
  byId('panel').append(picker, section('Steps', 'steps', controls, steps), state);
  let testPath: TestPath = [];
  /** How many steps have been taken. With none, the chart is shown unmarked. */
  let position = 0;

  function go(to: number): void {
    position = Math.max(0, Math.min(to, testPath.length));
    const past = testPath.slice(0, position);
    const states = past.flatMap((step) => step.states);
    const current = states.at(-1);
    mark({ states, taken: past.flatMap(({ edges }) => edges), possible: [] });
    fill(steps, ...testPath.map(describeStep));
    fill(state, current && stateSection(drawing, current), contextOf(past.at(-1)));
  }

  function describeStep({ event, states }: TestPathStep, index: number): HTMLElement {
    const isCurrent = index + 1 === position;
    const attributes = { 'data-key': index, 'aria-current': isCurrent ? 'step' : undefined };
    const element = button('', () => go(index + 1), attributes);
    element.append(code(event), html('span', {}, states.at(-1)));
    return html('li', {}, element);
  }

  function choose(chosen: TestPath, to: number): void {
    testPath = chosen;
    go(to);
  }

  load<TestPath[]>(`test-paths/${drawing.name}`).then(
    (testPaths) => {
      // The address may have moved on, and the canvas with it.
      if (!picker.isConnected) return;
      fill(
        picker,
        testPathPicker(testPaths, (chosen) => choose(chosen, chosen.length)),
      );
      choose(testPaths[0] ?? [], 0);
    },
    (error: unknown) => fill(picker, hint(sentenceOf(error))),
  );

  return {
    onKey(event) {
      const move = KEYS[event.key];
      const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
      // In the filter these keys move the caret, and a chart at full size scrolls with them.
      const isTaken = document.activeElement?.matches('[type=search], .zoomed');
      if (move === undefined || isModified || isTaken) return;
      event.preventDefault();
      go(position + move);
    },
  };
}

const contextOf = (step: TestPathStep | undefined): HTMLElement | false =>
  step?.context != null && section('Context', 'context', code(JSON.stringify(step.context)));
