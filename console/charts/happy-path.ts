import type { Edge } from './chart.js';
import { contains } from './nesting.js';

/** What happens when all goes well, likeliest first. The last three move a machine that has no step running. */
const USUAL_EVENTS = [
  /^xstate\.done\./,
  /^provider\.(started|completed)$/,
  /^$/,
  /^(enter|leave)$/,
  /^shutdown$/,
];

export const isUsualEvent = (type: string): boolean =>
  USUAL_EVENTS.some((usual) => usual.test(type));

/** The edges that lead from `state` to the end, if the likeliest event comes each time. */
export function happyPath<Way extends Omit<Edge, 'isHappy'>>(
  state: string,
  edges: readonly Way[],
): Way[] {
  const open = edges.filter(({ source }) => contains(source, state));
  const [next] = USUAL_EVENTS.flatMap((usual) =>
    open.filter(({ triggers }) => triggers.some(({ event }) => usual.test(event))),
  );
  if (!next) return [];
  const unused = edges.filter((edge) => edge !== next);
  return [next, ...happyPath(next.landing, unused)];
}
