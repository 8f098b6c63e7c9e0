import type { Drawing } from '../charts/drawing.js';
import { byId, type Child, fill } from './dom.js';
import { draw } from './draw.js';
import { contains, type PathMarks } from './path-marks.js';

/** Puts a chart on the page. The function that it returns marks a path on it. */
export function showChart(drawing: Drawing, ...title: Child[]): (marks?: PathMarks) => void {
  const chart = draw(drawing);
  byId('canvas').replaceChildren(chart);
  narrowWideLines(chart);
  fill(byId('title'), ...title);
  let shown: string | undefined;

  return (marks) => {
    const { states = [], taken = [], possible = [] } = marks ?? {};
    const current = states.at(-1);
    chart.classList.toggle('has-marks', current !== undefined);
    for (const { classList, dataset } of chart.querySelectorAll<SVGElement>('.state')) {
      const id = dataset.state ?? '';
      classList.toggle(
        'visited',
        states.some((state) => contains(id, state)),
      );
      classList.toggle('current', current !== undefined && contains(id, current));
    }
    for (const { classList, dataset } of chart.querySelectorAll<SVGElement>('.edge')) {
      const id = dataset.edge ?? '';
      classList.toggle('taken', taken.includes(id));
      classList.toggle('possible', possible.includes(id) && !taken.includes(id));
    }
    // Edges share their last stretch, so the marked ones go on top.
    for (const kind of current ? ['possible', 'taken'] : ['happy']) {
      chart.append(...chart.querySelectorAll(`.edge.${kind}`));
    }
    if (current === shown) return;
    shown = current;
    fill(byId('announcement'), current && `Now in ${current}`);
    chart.querySelector('.leaf.current')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  };
}

const MARGIN = 4;

/** The boxes are sized for Helvetica. A machine without it may draw in a wider font, such as DejaVu. */
function narrowWideLines(chart: SVGElement): void {
  const lines = [...chart.querySelectorAll('text')].map((text) => {
    const own = text.getBBox();
    const box = text.parentElement?.querySelector('rect')?.getBBox() ?? own;
    return { text, width: own.width, room: box.x + box.width - MARGIN - own.x };
  });
  for (const { text, room } of lines.filter((line) => line.width > line.room)) {
    text.setAttribute('textLength', String(room));
    text.setAttribute('lengthAdjust', 'spacingAndGlyphs');
  }
}
