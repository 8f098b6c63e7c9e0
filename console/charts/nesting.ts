import type { Edge, State } from './chart.js';

/** Whether `inner` is `outer` or lies within it. The root's id is empty. */
export const contains = (outer: string, inner: string): boolean =>
  outer === '' || inner === outer || inner.startsWith(`${outer}.`);

/** A state and all that lie within it, outer ones first. */
export const flatten = (state: State): State[] => [state, ...state.children.flatMap(flatten)];

/** Whether its children are plain steps, of which each leads to the next and none leads back. */
export const isRow = ({ id, children }: State, edges: readonly Edge[]): boolean =>
  id !== '' &&
  children.every((child, index) => {
    const leadsTo = (other: State): boolean =>
      edges.some(({ source, target }) => source === child.id && target === other.id);
    const next = children[index + 1];
    const leadsOn = !next || leadsTo(next);
    return child.children.length === 0 && leadsOn && !children.slice(0, index).some(leadsTo);
  });
