import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Box, Drawing, DrawnEdge, DrawnState, Line } from '../../charts/drawing.js';
import { contains } from '../../charts/nesting.js';
import type { PathMarks } from './path-marks.js';
import { headOf, routeOf } from './route.js';
import { READABLE } from './use-viewport.js';

interface Props {
  readonly drawing: Drawing;
  readonly marks: PathMarks;
  readonly scale: number;
}

/** In an outline, names grow until they are 10 px high on the screen, or fill their boxes. */
const NAME_SIZES = { least: 20, most: 36 };

/** A chart as SVG, with a path marked on it. If it is too small to read, it shows only large names. */
export function Picture({ drawing, marks, scale }: Props): VNode {
  const { name, width, height, states, edges } = drawing;
  const picture = useRef<SVGSVGElement>(null);
  const isOutline = scale < READABLE;
  const nameSize = Math.min(Math.max(Math.ceil(10 / scale), NAME_SIZES.least), NAME_SIZES.most);
  const typesetting = isOutline ? nameSize : 0;
  useLayoutEffect(() => narrowWideLines(picture.current), [drawing, typesetting]);

  const last = marks.states.at(-1);
  const markOfState = ({ id }: DrawnState): string => {
    if (last !== undefined && contains(id, last)) return 'current';
    return marks.states.some((state) => contains(id, state)) ? 'visited' : '';
  };
  const markOfEdge = ({ id, isHappy }: DrawnEdge): string => {
    if (last === undefined) return isHappy ? 'happy' : '';
    if (marks.taken.includes(id)) return 'taken';
    return marks.possible.includes(id) ? 'possible' : '';
  };
  // Edges share their last stretch, so the marked ones go on top.
  const layered = ['', 'happy', 'possible', 'taken'].flatMap((mark) =>
    edges.filter((edge) => markOfEdge(edge) === mark),
  );

  return (
    <svg
      ref={picture}
      key={typesetting}
      style={{ '--outline-name': `${nameSize}px` }}
      class={`chart ${last === undefined ? '' : 'has-marks'} ${isOutline ? 'outline' : ''}`}
      viewBox={`0 0 ${width} ${height}`}
      width={width * scale}
      height={height * scale}
      role="group"
      aria-label={`The ${name} machine`}
    >
      {states
        .filter(({ lines }) => lines.length > 0)
        .map((state) => (
          <State key={state.id} state={state} mark={markOfState(state)} />
        ))}
      {layered.map((edge) => (
        <Edge key={edge.id} edge={edge} mark={markOfEdge(edge)} />
      ))}
    </svg>
  );
}

function State({ state, mark }: { state: DrawnState; mark: string }): VNode {
  const { id, box, lines, effects } = state;
  const { x, y, width, height } = box;
  const leaf = state.isHappy ? 'leaf happy' : 'leaf';
  return (
    <g class={`state ${state.isCompound ? 'compound' : leaf} ${mark}`} data-state={id}>
      <title>{[id, ...effects].join('\n')}</title>
      <rect {...box} rx={8} />
      {state.isFinal && <rect x={x + 3} y={y + 3} width={width - 6} height={height - 6} rx={5} />}
      {state.isInitial && (
        <g class="initial">
          <circle cx={x - 15} cy={y + 15} r={3.5} />
          <path d={`M${x - 15},${y + 15}h10m0,-3l5,3l-5,3z`} />
        </g>
      )}
      {lines.map((line) => textIn(box, line))}
    </g>
  );
}

function Edge({ edge, mark }: { edge: DrawnEdge; mark: string }): VNode {
  const { id, points, labelBox, lines, triggers } = edge;
  const effects = triggers.map(({ label, actions }) =>
    actions.length > 0 ? `${label} / ${actions.join(', ')}` : label,
  );
  return (
    <g class={`edge ${mark}`} data-edge={id}>
      <title>{[id.replace('>', ' → '), ...effects].join('\n')}</title>
      <path class="route" d={routeOf(points)} />
      <path class="head" d={headOf(points)} />
      <rect {...labelBox} rx={4} />
      {lines.map((line) => textIn(labelBox, line))}
    </g>
  );
}

const textIn = (box: Box, { style, text, x, y }: Line): VNode => (
  <text class={style} x={box.x + x} y={box.y + y}>
    {text}
  </text>
);

const MARGIN = 4;

/** The boxes are sized for Helvetica. A machine without it may draw in a wider font, such as DejaVu. */
function narrowWideLines(picture: SVGElement | null): void {
  const lines = [...(picture?.querySelectorAll('text') ?? [])].map((text) => {
    const own = text.getBBox();
    const box = text.parentElement?.querySelector('rect')?.getBBox() ?? own;
    return { text, width: own.width, room: box.x + box.width - MARGIN - own.x };
  });
  // A line that is hidden at this scale measures nothing.
  for (const { text, room } of lines.filter((line) => line.width > Math.max(line.room, 0))) {
    text.setAttribute('textLength', String(room));
    text.setAttribute('lengthAdjust', 'spacingAndGlyphs');
  }
}
