import { describe, expect, test } from 'vitest';
import type { AnyStateNode } from 'xstate';
import { getStateNodes } from 'xstate/graph';
import { DEADLINES } from '../../machines/deadlines.js';
import { generatePaths, type Model, type Step } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';

const SUPERVISED: unknown[] = Object.values(MODELS.supervisor.machine.implementations.actors);

describe.for(Object.entries<Model>(MODELS))('the %s machine', ([, model]) => {
  const { machine } = model;
  const states = getStateNodes(machine);
  const leaves = states.filter(({ type }) => type === 'atomic');

  // A state that may last for ever says so with the tag `idle`.
  test('has a deadline for each state that waits', () => {
    const waiting = leaves.filter((state) => !state.tags.includes('idle'));
    expect(waiting).not.toEqual([]);
    expect(ids(waiting.filter((state) => delaysOver(state).length === 0))).toEqual([]);
  });

  // A deadline further up is the whole job's, and one hung step would use it all.
  test('has a deadline for each step, on its state or on the parent', () => {
    const stepping = states.filter((state) => state.invoke.length > 0);
    const unlimited = stepping.filter(
      (state) => [state, state.parent!].flatMap(delaysOf).length === 0,
    );
    expect(ids(unlimited)).toEqual([]);
  });

  test('handles the failure of each step', () => {
    const unhandled = states.filter((state) =>
      state.invoke.some(
        ({ id }) => !isUnconditional(state.transitions.get(`xstate.error.actor.${id}`)),
      ),
    );
    expect(ids(unhandled)).toEqual([]);
  });

  test('ends in time after one shutdown, whichever state that meets', () => {
    // The supervisor gives up on a child after its drain limit. Any other machine just has to end.
    const limit = SUPERVISED.includes(machine) ? DEADLINES.drainLimit : Number.MAX_VALUE;
    const tooSlow = timesAfterShutdown(model).filter(({ time }) => time >= limit);
    expect([...new Set(tooSlow.map(({ state }) => state))]).toEqual([]);
  });
});

const ids = (states: AnyStateNode[]) => states.map(({ id }) => id);

const lineage = (state: AnyStateNode): AnyStateNode[] =>
  state.parent ? [state, ...lineage(state.parent)] : [state];

const isUnconditional = (transitions: readonly { guard?: unknown }[] = []) =>
  transitions.some(({ guard }) => guard === undefined);

/** The delays after which `state` is sure to be left. Re-entering a state would set them back. */
function delaysOf(state: AnyStateNode): string[] {
  const isReentered = [state, ...getStateNodes(state)]
    .flatMap(({ transitions }) => [...transitions.values()].flat())
    .some(
      ({ target, reenter, source }) => target?.includes(state) && (reenter || source !== state),
    );
  if (isReentered) return [];
  const leavesState = ({ target }) => target?.[0] && !lineage(target[0]).includes(state);
  return Object.keys(state.config.after ?? {}).filter((name) => {
    const transitions = state.after.filter(({ delay }) => String(delay) === name);
    return isUnconditional(transitions) && transitions.every(leavesState);
  });
}

const delaysOver = (state: AnyStateNode) => lineage(state).flatMap(delaysOf);

/** For each state and context of the model, the longest that the end can take after a shutdown. */
function timesAfterShutdown(model: Model) {
  const keyOf = ({ state, summary }: Step) => JSON.stringify([state, summary]);
  const graph = new Map<string, { step: Step; next: Map<string, Step>; onShutdown?: Step }>();
  for (const path of generatePaths(model)) {
    for (const [index, step] of path.entries()) {
      const node = graph.get(keyOf(step)) ?? { step, next: new Map(), onShutdown: undefined };
      graph.set(keyOf(step), node);
      const next = path[index + 1];
      if (next?.event.type === 'shutdown') node.onShutdown = next;
      else if (next) node.next.set(keyOf(next), next);
    }
  }

  /** A delay that the settings choose can be of any length. */
  function longestStay({ state: name }: Step) {
    const state = model.machine.getStateNodeById(`${model.machine.id}.${name}`);
    if (state.type === 'final') return 0;
    return Math.min(...delaysOver(state).map((delay) => DEADLINES[delay] ?? Infinity));
  }

  function exitsFrom(step: Step) {
    const reached = new Map([[keyOf(step), step]]);
    for (const [key, { state }] of reached) {
      if (state !== step.state) continue;
      for (const [nextKey, next] of graph.get(key)!.next) reached.set(nextKey, next);
    }
    return [...reached.values()].filter(({ state }) => state !== step.state);
  }

  const times = new Map<string, number>();
  function timeToEnd(step: Step): number {
    if (!times.has(keyOf(step))) {
      // What comes back to this state can go round for ever.
      times.set(keyOf(step), Infinity);
      times.set(keyOf(step), longestStay(step) + Math.max(0, ...exitsFrom(step).map(timeToEnd)));
    }
    return times.get(keyOf(step))!;
  }

  return [...graph.values()].map(({ step, onShutdown }) => ({
    state: step.state,
    time: timeToEnd(onShutdown ?? step),
  }));
}
