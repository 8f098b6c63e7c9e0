import type { Edge, State } from './chart.js';

/** Whether `inner` is `outer` or lies within it. The root's id is empty. */
export const contains = (outer: string, inner: string): boolean =>
  outer === '' || inner === outer || inner.startsWith(`${outer}.`);

export const parentOf = (id: string): string => id.split('.').slice(0, -1).join('.');

/** A state and all that lie within it, outer ones first. */
export const flatten = (state: State): State[] => [state, ...state.children.flatMap(flatten)];

/** Whether its children are plain steps, of which each but the last leads only to the next. */
export const isRow = ({ id, children }: State, edges: readonly Edge[]): boolean =>
  id !== '' &&
  children.every((child, index) => {
    const next = children[index + 1];
    const targets = edges.filter(({ source }) => source === child.id).map(({ target }) => target);
    return child.children.length === 0 && (!next || targets.join() === next.id);
  });
