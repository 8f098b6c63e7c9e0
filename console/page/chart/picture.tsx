import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import {
  ADVANCE,
  type Box,
  type Drawing,
  type DrawnEdge,
  type DrawnState,
  type Line,
} from '../../charts/drawing.js';
import { contains } from '../../charts/nesting.js';
import type { PathMarks } from './path-marks.js';
import { READABLE } from './use-viewport.js';

interface Props {
  readonly drawing: Drawing;
  readonly marks: PathMarks;
  readonly scale: number;
}

/** A chart as SVG, with a path marked on it. If it is too small to read, it shows only large names. */
export function Picture({ drawing, marks, scale }: Props): VNode {
  const { name, width, height, states, edges } = drawing;
  // Names grow until they are 10 px high on the screen, or fill their boxes.
  const nameSize = scale < READABLE ? Math.min(Math.max(Math.ceil(10 / scale), 20), 64) : undefined;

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

  return (
    <svg
      class="chart"
      viewBox={`0 0 ${width} ${height}`}
      width={width * scale}
      height={height * scale}
      role="group"
      aria-label={`The ${name} machine`}
    >
      {states
        .filter(({ lines }) => lines.length > 0)
        .map((state) => (
          <State key={state.id} state={state} mark={markOfState(state)} nameSize={nameSize} />
        ))}
      {edges.map((edge) => (
        <Edge key={edge.id} edge={edge} mark={markOfEdge(edge)} hasLabel={!nameSize} />
      ))}
    </svg>
  );
}

function State(props: { state: DrawnState; mark: string; nameSize: number | undefined }): VNode {
  const { id, box, lines, effects, isCompound, isFinal, isInitial } = props.state;
  const { x, y, width, height } = box;
  return (
    <g class={`state ${isCompound ? 'compound' : 'leaf'} ${props.mark}`} data-state={id}>
      <title>{[id, ...effects].join('\n')}</title>
      <rect {...box} rx={8} />
      {isFinal && <rect x={x + 3} y={y + 3} width={width - 6} height={height - 6} rx={5} />}
      {isInitial && (
        <g class="initial">
          <circle cx={x - 15} cy={y + 15} r={3.5} />
          <path d={`M${x - 15},${y + 15}h10m0,-3l5,3l-5,3z`} />
        </g>
      )}
      {props.nameSize
        ? largeName(box, lines[0]?.text ?? '', props.nameSize)
        : lines.map((line) => textIn(box, line))}
    </g>
  );
}

function Edge(props: { edge: DrawnEdge; mark: string; hasLabel: boolean }): VNode {
  const { id, points, labelBox, lines, triggers } = props.edge;
  const head = useId();
  const effects = triggers.map(({ label, actions }) =>
    actions.length > 0 ? `${label} / ${actions.join(', ')}` : label,
  );
  return (
    <g class={`edge ${props.mark}`} data-edge={id}>
      <title>{[id.replace('>', ' → '), ...effects].join('\n')}</title>
      {/* A marker takes its colour from where it is defined, so each edge has its own. */}
      <marker id={head} orient="auto" markerUnits="userSpaceOnUse" overflow="visible">
        <path d="M1,0l-9,4.5v-9z" />
      </marker>
      <polyline
        points={points.map(({ x, y }) => `${x},${y}`).join(' ')}
        marker-end={`url(#${head})`}
      />
      {props.hasLabel && [
        <rect {...labelBox} rx={4} />,
        ...lines.map((line) => textIn(labelBox, line)),
      ]}
    </g>
  );
}

const textIn = (box: Box, { style, text, x, y }: Line): VNode => (
  <text class={style} x={box.x + x} y={box.y + y}>
    {text}
  </text>
);

/** It is narrowed, if it would not fit its box. */
const largeName = ({ x, y, width }: Box, name: string, size: number): VNode => (
  <text
    class="name"
    style={{ fontSize: `${size}px` }}
    x={x + 4}
    y={y + size * 0.85}
    textLength={Math.min(name.length * size * ADVANCE, width - 8)}
    lengthAdjust="spacingAndGlyphs"
  >
    {name}
  </text>
);
