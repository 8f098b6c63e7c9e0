import type { ElkNode, ElkShape } from 'elkjs';
import type { Chart } from '../charts/chart.js';
import type { Box, Drawing } from '../charts/drawing.js';
import { flatten } from '../charts/nesting.js';
import { nodeId } from './elk-graph.js';
import { edgeText, stateText } from './typeset.js';

/** Joins a chart and the places that ELK found for it. */
export function toDrawing({ name, root, edges }: Chart, laidOut: ElkNode): Drawing {
  const nodes = nodesOf(laidOut);
  const states = flatten(root);
  const { width, height } = boxOf(laidOut);

  return {
    name,
    width,
    height,
    states: states.map((state) => ({
      id: state.id,
      description: state.description,
      effects: state.effects,
      isFinal: state.isFinal,
      isInitial: states.some(({ initial }) => initial === state.id),
      isCompound: state.children.length > 0,
      box: boxOf(nodes.find(({ id }) => id === nodeId(state.id))),
      lines: state === root && root.reactions.length === 0 ? [] : stateText(state).lines,
    })),
    edges: edges.map((edge) => {
      const { sections = [], labels } = laidOut.edges?.find(({ id }) => id === edge.id) ?? {};
      return {
        ...edge,
        points: sections.flatMap((each) => [
          each.startPoint,
          ...(each.bendPoints ?? []),
          each.endPoint,
        ]),
        labelBox: boxOf(labels?.[0]),
        lines: edgeText(edge).lines,
      };
    }),
  };
}

const nodesOf = (node: ElkNode): ElkNode[] => [node, ...(node.children ?? []).flatMap(nodesOf)];

const boxOf = ({ x = 0, y = 0, width = 0, height = 0 }: ElkShape = {}): Box => ({
  x,
  y,
  width,
  height,
});
