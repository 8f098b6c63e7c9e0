/** Whether `inner` is `outer` or lies within it. The root's id is empty. */
export const contains = (outer: string, inner: string): boolean =>
  outer === '' || inner === outer || inner.startsWith(`${outer}.`);

export const parentOf = (id: string): string => id.split('.').slice(0, -1).join('.');

/** A state and all that lie within it, outer ones first. */
export const flatten = <State extends { readonly children: readonly State[] }>(
  state: State,
): State[] => [state, ...state.children.flatMap((child) => flatten(child))];
