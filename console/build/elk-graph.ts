import type { ElkExtendedEdge, ElkNode } from 'elkjs';
import type { Chart, State } from '../charts/chart.js';
import { contains, flatten, isRow } from '../charts/nesting.js';
import { optionsFor } from './elk-options.js';
import { type Leg, legsOf } from './legs.js';
import { edgeText, stateText } from './typeset.js';

/**
 * Each state lays out its children by itself, so that a chain of steps can run across the page
 * while the chart runs down it. The legs of an edge meet at ports on the borders that it crosses.
 */
export function toElkGraph({ root, edges }: Chart): ElkNode {
  const legs = edges.flatMap(legsOf);
  const states = flatten(root);
  const indexOf = (state: string): number => states.findIndex(({ id }) => id === state);
  const rows = states.filter((state) => isRow(state, edges)).map(({ id }) => id);

  function portOf({ edge, within, ...ends }: Leg, end: End): Port {
    const state = ends[end];
    const id = `${edge.id}@${state}`;
    // The left side is kept for the mark of an initial state.
    if (edge.source === edge.target) return { id: `${id}/${end}`, side: 'EAST' };
    // An edge that leaves a row drops out of it, clear of the labels between its states.
    if (rows.includes(within) && state !== within && ends.to !== within) {
      return { id, side: end === 'from' ? 'EAST' : 'WEST' };
    }
    // Edges come in at the top and leave at the bottom, but for one that leads back up the chart.
    const leadsBack = indexOf(edge.target) < indexOf(edge.source);
    const side = contains(state, edge.source) === leadsBack ? 'NORTH' : 'SOUTH';
    // Those that end on a compound state share a port, since separate ones would make them cross.
    const isShared = state === edge.target && state !== edge.landing;
    return { id: isShared ? `${side}@${state}` : id, side };
  }

  function toNode(state: State): ElkNode {
    const ports = legs
      .filter(({ within }) => within !== state.id)
      .flatMap((leg) => ENDS.filter((end) => leg[end] === state.id).map((end) => portOf(leg, end)));
    const node = {
      id: nodeId(state.id),
      ports: [...new Map(ports.map(({ id, side }) => [id, side]))].map(([id, side]) => ({
        id,
        layoutOptions: { 'elk.port.side': side },
      })),
      layoutOptions: { 'elk.portConstraints': 'FIXED_SIDE' },
    };
    const { width, height } = stateText(state);
    if (state.children.length === 0) return { ...node, width, height };
    return {
      ...node,
      children: state.children.map(toNode),
      edges: legs
        .filter(({ within }) => within === state.id)
        .map((leg) => toEdge(leg, portOf(leg, 'from').id, portOf(leg, 'to').id)),
      layoutOptions: { ...node.layoutOptions, ...optionsFor(state, rows.includes(state.id)) },
    };
  }

  return toNode(root);
}

/** The root's own id is empty, which ELK does not take. */
export const nodeId = (state: string): string => `#${state}`;

const ENDS = ['from', 'to'] as const;
type End = (typeof ENDS)[number];

interface Port {
  readonly id: string;
  readonly side: 'NORTH' | 'EAST' | 'SOUTH' | 'WEST';
}

function toEdge({ id, edge, within, from, to }: Leg, start: string, end: string): ElkExtendedEdge {
  const { width, height } = edgeText(edge);
  const label = { text: id, width, height, layoutOptions: { 'elk.edgeLabels.inline': 'true' } };
  const isStraight = to === within || (edge.isHappy && to === edge.landing);
  return {
    id,
    sources: [start],
    targets: [end],
    labels: from === within || to === within ? [] : [label],
    layoutOptions: { 'elk.layered.priority.straightness': isStraight ? '10' : '0' },
  };
}
