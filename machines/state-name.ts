import type { StateValue } from 'xstate';

/** A state as a dotted path, such as `cleanup.killing`. No chart here has parallel states. */
export function stateName(value: StateValue): string {
  if (typeof value === 'string') return value;
  const [[parent, child] = []] = Object.entries(value);
  return child === undefined ? (parent ?? '') : `${parent}.${stateName(child)}`;
}
