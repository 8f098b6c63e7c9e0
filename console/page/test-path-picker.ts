import type { TestPath } from '../charts/test-path.js';
import { fill, html } from './dom.js';
import { hint, section } from './parts.js';

/** A list of test paths with a filter. They are radio buttons, so the arrow keys go through them. */
export function testPathPicker(
  testPaths: readonly TestPath[],
  onChoice: (testPath: TestPath) => void,
): HTMLElement {
  const choices = testPaths.map((testPath, index) => {
    const radio = html('input', { type: 'radio', name: 'testPath' });
    radio.checked = index === 0;
    radio.addEventListener('change', () => onChoice(testPath));
    const words = testPath.flatMap(({ event, states }) => [event, ...states]).join(' ');
    const title = index === 0 ? 'The happy path' : titleOf(testPath);
    return { label: html('label', {}, radio, title), words: words.toLowerCase() };
  });
  const filter = html('input', {
    type: 'search',
    'aria-label': 'Filter the paths',
    placeholder: 'Filter by events and states',
  });
  const count = html('div', { role: 'status' });

  function applyFilter(): void {
    const wanted = filter.value.toLowerCase().split(/\s+/);
    for (const { label, words } of choices) {
      label.hidden = !wanted.every((word) => words.includes(word));
    }
    const shown = choices.filter(({ label }) => !label.hidden).length;
    fill(count, hint(`${shown} of ${testPaths.length} paths`));
  }
  filter.addEventListener('input', applyFilter);
  applyFilter();

  const list = { role: 'radiogroup', 'aria-label': 'Paths' };
  const labels = choices.map(({ label }) => label);
  return section('Test paths', 'test-paths', filter, html('div', list, ...labels), count);
}

/** Names a path by where it leaves the happy one. */
function titleOf(testPath: TestPath): string {
  const named = testPath.map(({ event, isUsual }, index) => {
    const from = testPath[index - 1]?.states.at(-1)?.split('.').at(-1);
    return { isUsual, text: `${event} in ${from}` };
  });
  const surprises = named.filter(({ isUsual }) => !isUsual);
  return (surprises.length > 0 ? surprises : named.slice(1)).map(({ text }) => text).join(' → ');
}
