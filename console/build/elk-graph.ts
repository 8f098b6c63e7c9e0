import type { ElkExtendedEdge, ElkNode, LayoutOptions } from 'elkjs';
import type { Chart, Edge, State } from '../charts/chart.js';
import { edgeText, stateText } from './typeset.js';

/** The chart runs down the page, with its happy path as straight as it can be. */
export const toElkGraph = ({ root, edges }: Chart): ElkNode => ({
  // No edge can start at the graph itself, and a transition may start at the root.
  id: 'page',
  children: [toNode(root)],
  edges: edges.map(toEdge),
  layoutOptions: GRAPH,
});

/** The root's own id is empty, which ELK does not take. */
export const nodeId = (state: string): string => `#${state}`;

function toNode(state: State): ElkNode {
  const id = nodeId(state.id);
  const { width, height } = stateText(state);
  if (state.children.length === 0) return { id, width, height };
  const layoutOptions = {
    ...WITHIN_STATE,
    // The left side has room for the mark of an initial state.
    'elk.padding': `[top=${height + 10},left=26,bottom=12,right=12]`,
    // ELK swaps the two sides of a node that it lays out downwards.
    'elk.nodeSize.minimum': `(0,${width})`,
  };
  return { id, children: state.children.map(toNode), layoutOptions };
}

function toEdge(edge: Edge): ElkExtendedEdge {
  const { id, source, target, isHappy } = edge;
  const { width, height } = edgeText(edge);
  return {
    id,
    sources: [nodeId(source)],
    targets: [nodeId(target)],
    labels: [{ text: id, width, height, layoutOptions: { 'elk.edgeLabels.inline': 'true' } }],
    layoutOptions: { 'elk.layered.priority.straightness': isHappy ? '10' : '0' },
  };
}

const GRAPH: LayoutOptions = {
  'elk.algorithm': 'layered',
  'elk.direction': 'DOWN',
  'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
  'elk.json.shapeCoords': 'ROOT',
  'elk.json.edgeCoords': 'ROOT',
};

const WITHIN_STATE: LayoutOptions = {
  'elk.nodeSize.constraints': 'MINIMUM_SIZE',
  'elk.layered.cycleBreaking.strategy': 'DEPTH_FIRST',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.spacing.nodeNodeBetweenLayers': '15',
  'elk.layered.spacing.edgeNodeBetweenLayers': '14',
  'elk.spacing.nodeNode': '44',
  'elk.spacing.edgeNode': '16',
  'elk.spacing.nodeSelfLoop': '24',
};
