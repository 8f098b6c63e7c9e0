import {
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  getNextTransitions,
  type StateValue,
} from 'xstate';
import { type AdjacencyValue, getAdjacencyMap, getShortestPaths } from 'xstate/graph';
import { stateName } from '../state-name.js';

type Payloads = Readonly<Record<string, readonly object[]>>;

/** What the graph of a machine needs beyond the machine: sample events, and when two states differ. */
export interface Model<Context = never> {
  readonly machine: AnyStateMachine;
  /** No port is ever called while paths are generated. */
  readonly input: unknown;
  /** Each adds the paths through the states that `input` does not reach. */
  readonly otherInputs?: readonly unknown[];
  /** Samples for each event that carries data. An event type may be changed, to fill in a `*`. */
  payloads(context: Context): Payloads;
  /** The part of the context that decides what can happen next. It must have finitely many values. */
  summarise(context: Context): unknown;
}

export interface Step {
  readonly event: AnyEventObject;
  /** The state after the event. */
  readonly state: string;
  /** The model's summary of the context after the event. */
  readonly summary: unknown;
}

/** From the initial state, which has the event `xstate.init`, to the final one. */
export type Path = readonly Step[];

type Edges = AdjacencyValue<AnyMachineSnapshot, AnyEventObject>;

/** Stops a model whose summary is not finite. */
const TRAVERSAL_LIMIT = 100_000;

/**
 * One path for every edge of the machine's graph: the shortest way to the edge, the edge, and the
 * shortest way on to the end. Shortest paths alone would leave out half of the edges.
 */
export function generatePaths<Context>(model: Model<Context>): Path[] {
  const contextOf = (snapshot: AnyMachineSnapshot): Context => snapshot.context as Context;
  const toStep = (event: AnyEventObject, snapshot: AnyMachineSnapshot): Step => ({
    event,
    state: stateName(snapshot.value as StateValue),
    summary: model.summarise(contextOf(snapshot)),
  });
  const serializeState = (snapshot: AnyMachineSnapshot): string =>
    JSON.stringify([snapshot.value, model.summarise(contextOf(snapshot))]);
  const options = {
    input: model.input,
    limit: TRAVERSAL_LIMIT,
    serializeState,
    events: (snapshot: AnyMachineSnapshot) =>
      eventsFrom(snapshot, model.payloads(contextOf(snapshot))),
  };
  const shortestPaths = (more: object): { end: string; path: Path }[] =>
    getShortestPaths(model.machine, { ...options, ...more }).map(({ state, steps }) => ({
      end: serializeState(state),
      path: steps.map(({ event, state }) => toStep(event as AnyEventObject, state)),
    }));

  const endings = new Map<string, Path>();
  function endingFrom(fromState: AnyMachineSnapshot): Path {
    const key = serializeState(fromState);
    // The search is breadth first, so the first path that it finds is a shortest one.
    const ending =
      endings.get(key) ?? shortestPaths({ fromState, toState: isDone })[0]?.path.slice(1);
    if (!ending) throw new Error(`no path leads from ${key} to the end`);
    endings.set(key, ending);
    return ending;
  }

  const covered = new Set<string>();
  return [model.input, ...(model.otherInputs ?? [])].flatMap((input) => {
    const graph = getAdjacencyMap(model.machine, { ...options, input }) as Record<string, Edges>;
    const starts = shortestPaths({ input }).filter(({ end }) => !covered.has(end));
    for (const { end } of starts) covered.add(end);
    return starts.flatMap(({ end, path }) =>
      Object.values(graph[end]?.transitions ?? {}).map(({ event, state }) => [
        ...path,
        toStep(event, state),
        ...endingFrom(state),
      ]),
    );
  });
}

const isDone = (snapshot: AnyMachineSnapshot): boolean => snapshot.status === 'done';

function eventsFrom(snapshot: AnyMachineSnapshot, payloads: Payloads): AnyEventObject[] {
  if (isDone(snapshot)) return [];
  const types = new Set(getNextTransitions(snapshot).map(({ eventType }) => String(eventType)));
  // Eventless transitions have the type ''.
  types.delete('');
  return [...types].flatMap((type) => (payloads[type] ?? [{}]).map((data) => ({ type, ...data })));
}
