import type { Edge } from '../charts/chart.js';
import { contains, parentOf } from '../charts/nesting.js';

/** The part of an edge that runs directly within one state, between its children or its border. */
export interface Leg {
  readonly id: string;
  readonly edge: Edge;
  readonly within: string;
  readonly from: string;
  readonly to: string;
}

/** In order, from the edge's source out to the state that holds both ends, and in to its target. */
export function legsOf(edge: Edge): Leg[] {
  let common = parentOf(edge.source);
  while (!contains(common, parentOf(edge.target))) common = parentOf(common);
  const stops = [...wayOut(edge.source, common), ...wayOut(edge.target, common).reverse()];

  return stops.slice(1).map((to, index) => {
    const from = stops[index] ?? edge.source;
    const within = parentOf(from) === to ? to : parentOf(to);
    return { id: `${edge.id}/${index}`, edge, within, from, to };
  });
}

const wayOut = (state: string, until: string): string[] =>
  state === until ? [] : [state, ...wayOut(parentOf(state), until)];
