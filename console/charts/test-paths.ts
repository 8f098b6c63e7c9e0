import { isDeepStrictEqual } from 'node:util';
import {
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  getInitialMicrosteps,
  getMicrosteps,
  initialTransition,
  type StateValue,
} from 'xstate';
import { generatePaths, type Model, type Path } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { stateName } from '../../machines/state-name.js';
import type { Edge } from './chart.js';
import { type ChartName, chartOf } from './charts.js';
import { isUsualEvent } from './happy-path.js';
import { eventLabel } from './labels.js';
import { contains } from './nesting.js';
import type { TestPath, TestPathStep } from './test-path.js';

/** The paths that the model-based tests replay, each once. The happy path comes first. */
export function createTestPaths(name: ChartName): TestPath[] {
  const model: Model = MODELS[name];
  const { edges } = chartOf(name);
  const paths = new Map(generatePaths(model).map((path) => [JSON.stringify(path), path]));
  const surprises = (testPath: TestPath): number =>
    testPath.filter(({ isUsual }) => !isUsual).length;
  const happyEdges = edges.filter(({ isHappy }) => isHappy);
  const shortcuts = (testPath: TestPath): number =>
    happyEdges.filter(({ id }) => !testPath.some((step) => step.edges.includes(id))).length;
  return [...paths.values()]
    .map((path) => toTestPath(model, edges, path))
    .sort(
      (a, b) => surprises(a) - surprises(b) || shortcuts(a) - shortcuts(b) || a.length - b.length,
    );
}

/** A path skips the states that are left at once, so it is run again, one microstep at a time. */
function toTestPath(model: Model, edges: readonly Edge[], path: Path): TestPath {
  const { machine } = model;
  const otherInput = otherInputOf(model, path);
  let snapshot: AnyMachineSnapshot | undefined;
  return path.map(({ event }): TestPathStep => {
    const microsteps = snapshot
      ? getMicrosteps(machine, snapshot, event)
      : getInitialMicrosteps(machine, otherInput ?? model.input);
    const states: string[] = [];
    const taken: Edge[] = [];
    for (const [next] of microsteps as [AnyMachineSnapshot, unknown][]) {
      const type = states.length === 0 ? event.type : '';
      const edge = snapshot && edgeTaken(edges, stateOf(snapshot), type, stateOf(next));
      if (edge) taken.push(edge);
      states.push(stateOf(next));
      snapshot = next;
    }
    const isFirst = event.type === 'xstate.init';
    return {
      event: isFirst ? describeStart(otherInput) : describeEvent(event, machine),
      states,
      edges: taken.map(({ id }) => id),
      isUsual: isFirst
        ? otherInput === undefined
        : isUsualEvent(event.type, taken[0]) &&
          event.output !== false &&
          taken.every(({ isHappy }) => isHappy),
    };
  });
}

/** A path does not name its input, but its first summary tells one from another. */
const otherInputOf = (model: Model, [first]: Path): unknown =>
  model.otherInputs?.find((input) => {
    const [start] = initialTransition(model.machine, input) as [AnyMachineSnapshot, unknown];
    return isDeepStrictEqual(model.summarise(start.context as never), first?.summary);
  });

const describeStart = (otherInput: unknown): string =>
  otherInput
    ? `start (${Object.entries(otherInput)
        .filter(([, value]) => value && typeof value !== 'object')
        .map(([key, value]) => (value === true ? key : `${key} ${value}`))
        .join(', ')})`
    : 'start';

const stateOf = (snapshot: AnyMachineSnapshot): string => stateName(snapshot.value as StateValue);

/** An inner state's transition wins over an outer one's, and its edge comes later. */
const edgeTaken = (
  edges: readonly Edge[],
  from: string,
  type: string,
  to: string,
): Edge | undefined =>
  edges.findLast(
    ({ source, landing, triggers }) =>
      contains(source, from) && landing === to && triggers.some(({ event }) => event === type),
  );

/** Of an event's sample data, only what tells it from the others of its type. */
const IDENTIFYING_KEYS = [
  'id',
  'requestId',
  'actorId',
  'decision',
  'output',
  'idempotency_key',
  'takesDiscarded',
  'bridge',
];

function describeEvent(event: AnyEventObject, machine: AnyStateMachine): string {
  const details = identifyingValues(event);
  return eventLabel(event.type, machine) + (details.length > 0 ? ` (${details.join(', ')})` : '');
}

const identifyingValues = (data: object): string[] =>
  Object.entries(data).flatMap(([key, value]: [string, unknown]) => {
    if (key === 'follows') return (value as string[]).map((id) => `after ${id}`);
    if (typeof value === 'object' && value !== null) return identifyingValues(value);
    return value === null || !IDENTIFYING_KEYS.includes(key) ? [] : `${value as string | boolean}`;
  });
