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

const rankOf = (type: string): number => USUAL_EVENTS.findIndex((usual) => usual.test(type));

/** Whether an event is the likeliest to take `edge`. A shutdown may share an edge with a step's end. */
export const isUsualEvent = (type: string, edge: Edge | undefined): boolean =>
  rankOf(type) >= 0 &&
  !edge?.triggers.some(({ event }) => rankOf(event) >= 0 && rankOf(event) < rankOf(type));

/** The edges that lead from `state` to the end, if the likeliest event comes each time. */
export function happyPath<Way extends Omit<Edge, 'isHappy'>>(
  state: string,
  edges: readonly Way[],
): Way[] {
  const open = edges.filter(({ source }) => contains(source, state));
  // A state that only chooses has a plain way out, and its guarded ones are for special cases.
  const plain = open.filter(({ triggers }) =>
    triggers.some(({ event, hasCondition }) => event === '' && !hasCondition),
  );
  const [next] = plain.concat(
    USUAL_EVENTS.flatMap((usual) =>
      open.filter(({ triggers }) => triggers.some(({ event }) => usual.test(event))),
    ),
  );
  if (!next) return [];
  const unused = edges.filter((edge) => edge !== next);
  return [next, ...happyPath(next.landing, unused)];
}
