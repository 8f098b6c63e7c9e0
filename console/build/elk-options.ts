import type { LayoutOptions } from 'elkjs';
import type { State } from '../charts/chart.js';
import { stateText } from './typeset.js';

/** How a state lays out its children: in a row, or down the page. */
export function optionsFor(state: State, isRow: boolean): LayoutOptions {
  const { id, reactions } = state;
  const { width, height } = stateText(state);
  const top = id === '' && reactions.length === 0 ? 4 : height + 2;
  return {
    ...COMMON,
    'elk.direction': isRow ? 'RIGHT' : 'DOWN',
    // The left side has room for the mark of an initial state.
    'elk.padding': `[top=${top},left=26,bottom=12,right=12]`,
    'elk.spacing.nodeNode': isRow ? '16' : '44',
    'elk.nodeSize.minimum': `(${width},0)`,
    // States are declared in the order in which they come, so an edge to an earlier one leads back.
    'elk.layered.cycleBreaking.strategy': isRow ? 'GREEDY' : 'MODEL_ORDER',
    'elk.layered.nodePlacement.strategy': placementIn(state),
  };
}

/** `NETWORK_SIMPLEX` gives the straightest edges, but would push wide boxes far apart. */
function placementIn({ id, children }: State): string {
  const wideBoxes = children.filter((child) => child.children.length > 0).length;
  if (id === '' && wideBoxes > 0) return 'SIMPLE';
  return wideBoxes > 1 ? 'BRANDES_KOEPF' : 'NETWORK_SIMPLEX';
}

const COMMON: LayoutOptions = {
  'elk.algorithm': 'layered',
  'elk.json.shapeCoords': 'ROOT',
  'elk.json.edgeCoords': 'ROOT',
  'elk.nodeSize.constraints': 'MINIMUM_SIZE',
  'elk.layered.spacing.nodeNodeBetweenLayers': '15',
  'elk.layered.spacing.edgeNodeBetweenLayers': '14',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '8',
  'elk.spacing.componentComponent': '60',
  'elk.spacing.edgeNode': '16',
  'elk.spacing.edgeEdge': '12',
  'elk.spacing.nodeSelfLoop': '24',
};
