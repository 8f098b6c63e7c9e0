import type { TaskView } from '../../../contract/tasks.js';
import type { Edge, Trigger } from '../../charts/chart.js';
import { contains } from '../../charts/nesting.js';

export interface PathMarks {
  /** Oldest first. The last is the current one. */
  readonly states: readonly string[];
  readonly taken: readonly string[];
  /** One of these edges was taken, but the path does not show which. */
  readonly possible: readonly string[];
}

type Ending = Pick<TaskView, 'status' | 'error_message'>;

/** The Bridge keeps an actor's states but not its events, so the edges are worked out. */
export function pathMarksOf(
  edges: readonly Edge[],
  states: readonly string[],
  ending?: Ending,
): PathMarks {
  const moves = states.slice(1).map((to, index) => {
    const ways = waysOut(edges, states[index] ?? '').filter(({ landing }) => landing === to);
    return (ways.length > 1 && ending ? waysToEnd(ways, ending) : ways).map(({ id }) => id);
  });
  return {
    states,
    taken: moves.filter((ways) => ways.length === 1).flat(),
    possible: moves.filter((ways) => ways.length > 1).flat(),
  };
}

/** The edges that can leave `state`, innermost first, less the triggers that an inner state overrides. */
export function waysOut(edges: readonly Edge[], state: string): Edge[] {
  const open = edges
    .filter(({ source }) => contains(source, state))
    .sort((a, b) => b.source.length - a.source.length);
  const isOverridden = ({ source }: Edge, { event }: Trigger): boolean =>
    open.some(
      (inner) =>
        inner.source.length > source.length &&
        inner.triggers.some((other) => other.event === event && !other.hasCondition),
    );
  return open
    .map((edge) => ({
      ...edge,
      triggers: edge.triggers.filter((each) => !isOverridden(edge, each)),
    }))
    .filter(({ triggers }) => triggers.length > 0);
}

/** The action of the task machine that brings about each terminal status. */
const CAUSES: Partial<Record<Ending['status'], string>> = {
  succeeded: 'holdSuccess',
  failed: 'holdFailure',
  cancelled: 'recordCancelled',
  interrupted: 'recordInterrupted',
};

/** The edges that set this error message, or else those that pass on the provider's, or else all. */
function waysToEnd(ways: readonly Edge[], { status, error_message }: Ending): readonly Edge[] {
  // The Bridge may add advice to the machine's message.
  const giving = (isMatch: (message: string | undefined) => boolean): Edge[] =>
    ways.filter(({ triggers }) =>
      triggers.some(
        ({ actions, faultMessage }) =>
          isMatch(faultMessage) && actions.some((action) => action === CAUSES[status]),
      ),
    );
  const setting = giving((message) => !!message && !!error_message?.startsWith(message));
  return (
    [setting, giving((message) => message === undefined)].find(({ length }) => length > 0) ?? ways
  );
}
