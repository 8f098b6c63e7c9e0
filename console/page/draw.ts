import type { Box, Drawing, DrawnEdge, DrawnState, Line, Point } from '../charts/drawing.js';
import { svg } from './dom.js';

export function draw({ name, width, height, states, edges }: Drawing): SVGElement {
  const attributes = {
    viewBox: `0 0 ${width} ${height}`,
    width: width * SCALE,
    height: height * SCALE,
    role: 'group',
  };
  return svg(
    'svg',
    { ...attributes, class: 'chart', 'aria-label': `The ${name} machine` },
    ...states.filter(({ lines }) => lines.length > 0).map(drawState),
    ...edges.map(drawEdge),
  );
}

function drawState({ id, box, lines, effects, ...kind }: DrawnState): SVGElement {
  const { x, y, width, height } = box;
  const leaf = kind.isHappy ? 'leaf happy' : 'leaf';
  return svg(
    'g',
    { class: `state ${kind.isCompound ? 'compound' : leaf}`, 'data-state': id },
    svg('title', {}, [id, ...effects].join('\n')),
    svg('rect', { ...box, rx: 8 }),
    kind.isFinal &&
      svg('rect', { x: x + 3, y: y + 3, width: width - 6, height: height - 6, rx: 5 }),
    kind.isInitial && initialMark({ x, y: y + 15 }),
    ...lines.map((line) => drawLine(line, box)),
  );
}

const initialMark = (tip: Point): SVGElement =>
  svg(
    'g',
    { class: 'initial' },
    svg('circle', { cx: tip.x - 15, cy: tip.y, r: 3.5 }),
    svg('path', { d: `M${tip.x - 15},${tip.y}h10m0,-3l5,3l-5,3z` }),
  );

function drawEdge({ id, points, labelBox, lines, triggers, isHappy }: DrawnEdge): SVGElement {
  const effects = triggers.map(({ label, actions }) =>
    actions.length > 0 ? `${label} / ${actions.join(', ')}` : label,
  );
  return svg(
    'g',
    { class: isHappy ? 'edge happy' : 'edge', 'data-edge': id },
    svg('title', {}, [id.replace('>', ' → '), ...effects].join('\n')),
    svg('path', { class: 'route', d: routeOf(points) }),
    svg('path', { class: 'head', d: headOf(points) }),
    svg('rect', { ...labelBox, rx: 4 }),
    ...lines.map((line) => drawLine(line, labelBox)),
  );
}

const drawLine = ({ style, text, x, y }: Line, box: Box): SVGElement =>
  svg('text', { class: style, x: box.x + x, y: box.y + y }, text);

/** Where there is room, a chart is drawn this much larger than it was laid out. */
const SCALE = 1.2;
const CORNER = 7;
const HEAD = 8;

/** Rounds each corner, and stops short of the end, where a thick line would blunt the arrow. */
const routeOf = (points: readonly Point[]): string =>
  points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before) return `M${pair(point)}`;
      if (!after) return `L${pair(toward(point, before, HEAD - 1))}`;
      const [start, end] = [toward(point, before, CORNER), toward(point, after, CORNER)];
      return `L${pair(start)}Q${pair(point)} ${pair(end)}`;
    })
    .join('');

function headOf(points: readonly Point[]): string {
  const [before, tip] = points.slice(-2);
  if (!before || !tip) return '';
  const angle = Math.atan2(before.y - tip.y, before.x - tip.x);
  const barb = (turn: number): string =>
    pair({ x: tip.x + HEAD * Math.cos(angle + turn), y: tip.y + HEAD * Math.sin(angle + turn) });
  return `M${pair(tip)}L${barb(0.5)}L${barb(-0.5)}Z`;
}

/** Goes `distance` from one point toward another, but no further than halfway. */
function toward(from: Point, to: Point, distance: number): Point {
  const share = Math.min(distance / Math.hypot(to.x - from.x, to.y - from.y), 0.5);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

const pair = ({ x, y }: Point): string => `${x},${y}`;
