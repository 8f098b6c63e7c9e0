import { setImmediate } from 'node:timers/promises';
import { expect } from 'vitest';
import { type AnyStateMachine, createActor, SimulatedClock } from 'xstate';
import { getStateNodes } from 'xstate/graph';
import { DEADLINES } from '../../machines/deadlines.js';
import type { Model, Path, Step } from '../../machines/paths/generate-paths.js';
import { stateName } from '../../machines/state-name.js';

/** A simulated clock that knows which of its timers are still set. */
export class Clock extends SimulatedClock {
  readonly timers = new Set<number>();

  override setTimeout(fire: () => void, delay: number) {
    const id = super.setTimeout(() => {
      this.timers.delete(id);
      fire();
    }, delay);
    this.timers.add(id);
    return id;
  }

  override clearTimeout(id: number) {
    this.timers.delete(id);
    super.clearTimeout(id);
  }
}

/** Promises for a machine's steps to wait on, which a path then settles. */
export function createSteps() {
  const open = new Map<
    string,
    { resolve(output: unknown): void; reject(error: Error): void; signal?: AbortSignal }
  >();
  return {
    begin: (name: string, signal?: AbortSignal) =>
      new Promise<never>((resolve, reject) => open.set(name, { resolve, reject, signal })),
    settle(name: string, event) {
      const step = open.get(name);
      if (!step) throw new Error(`the machine waits for ${name}, which nothing has begun`);
      open.delete(name);
      if (event.type.startsWith('xstate.done')) step.resolve(event.output);
      else step.reject(new Error(`${name} failed`));
    },
    isOpen: (name: string) => open.has(name),
    /** Steps that could be told to stop, were left behind, and were not told. */
    unaborted: () =>
      [...open].filter(([, { signal }]) => signal?.aborted === false).map(([name]) => name),
  };
}

interface Stage {
  /** The production machine, unless its children or one of its actions are replaced. */
  readonly machine?: AnyStateMachine;
  readonly input: unknown;
  /** How far to move the clock for each delay that is not a fixed one. */
  readonly delays?: Record<string, number>;
  /** Ends the invoked or spawned actor that a `done` or `error` event names. */
  settle(name: string, event: Step['event']): void;
  /** Makes any other event happen. By default it is sent as it is. */
  deliver?(event: Step['event'], send: (event: Step['event']) => void): void;
  /** For a rule that must hold all along the path. */
  afterStep?(step: Step, snapshot, timers: number): void;
}

/** Replays paths on real actors, and remembers which transitions they took. */
export function createReplayer(model: Model<never>) {
  const taken = new Set<string>();

  async function replay(path: Path, stage: Stage) {
    const clock = new Clock();
    const actor = createActor(stage.machine ?? model.machine, {
      input: stage.input,
      clock,
      inspect(event) {
        if (event.type !== '@xstate.microstep') return;
        for (const transition of event._transitions) taken.add(describeTransition(transition));
      },
    });
    const send = (event) => actor.send(event);

    for (const { event, state, summary } of path) {
      const { kind, name } = parseEvent(event);
      if (kind === 'init') actor.start();
      else if (kind === 'after') clock.increment(stage.delays?.[name] ?? DEADLINES[name]);
      else if (kind !== 'sent') stage.settle(name, event);
      else if (stage.deliver) stage.deliver(event, send);
      else send(event);
      await setImmediate();

      const { value, context } = actor.getSnapshot();
      const reached = { state: stateName(value), summary: model.summarise(context as never) };
      expect(reached, describePath(path)).toEqual({ state, summary });
      stage.afterStep?.({ event, state, summary }, actor.getSnapshot(), clock.timers.size);
    }

    const { status, children } = actor.getSnapshot();
    const running = Object.values(children).filter(
      (child) => child?.getSnapshot().status === 'active',
    );
    expect({ status, running, timers: clock.timers.size }, describePath(path)).toEqual({
      status: 'done',
      running: [],
      timers: 0,
    });
  }

  const declared = [model.machine.root, ...getStateNodes(model.machine)]
    .flatMap((node) => [...[...node.transitions.values()].flat(), ...(node.always ?? [])])
    .map(describeTransition);

  return {
    replay,
    untaken: () => declared.filter((transition) => !taken.has(transition)),
  };
}

/** How an event comes about, and the name of its delay, its step or the event itself. */
export function parseEvent({ type }: Step['event']) {
  const [, kind = 'sent', name = type] = /^xstate\.(\w+)(?:\.actor)?\.?(\w*)/.exec(type) ?? [];
  return { kind: kind as 'init' | 'after' | 'done' | 'error' | 'sent', name };
}

export const describePath = (path: Path) => path.map(({ event }) => event.type).join(' → ');

/** The types of the events that some path meets in `state`. */
export const eventsIn = (paths: Path[], state: string) =>
  paths.flatMap((path) =>
    path.slice(1).flatMap(({ event }, index) => (path[index]!.state === state ? event.type : [])),
  );

/** How long the path has run when it reaches the step that fires the delay `name`. */
export function timeUntil(path: Path, name: string, delays: Record<string, number> = {}) {
  const fired = path.flatMap(({ event }) => /^xstate\.after\.(\w+)/.exec(event.type)?.[1] ?? []);
  if (!fired.includes(name)) return undefined;
  const earlier = fired.slice(0, fired.indexOf(name));
  return earlier.reduce((total, delay) => total + (delays[delay] ?? DEADLINES[delay]), 0);
}

function describeTransition({ source, eventType, guard, target }) {
  return `${source.id} on ${eventType || 'always'} [${guard ?? ''}] to ${target?.[0]?.id ?? 'itself'}`;
}
