import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';
import type { Chart, Edge, State, Trigger } from './chart.js';
import { happyPath } from './happy-path.js';
import { eventLabel } from './labels.js';

export function createChart({ id, root }: AnyStateMachine): Chart {
  const edges = edgesOf(root);
  const happy = happyPath(landingOf(root), edges);
  return {
    name: id,
    root: toState(root),
    edges: edges.map((edge) => ({ ...edge, isHappy: happy.includes(edge) })),
  };
}

function toState(node: AnyStateNode): State {
  const effects = {
    entry: namesOf(node.entry),
    invoke: node.invoke.map(({ id }) => id),
    exit: namesOf(node.exit),
  };
  const initial = initialOf(node);
  return {
    id: idOf(node),
    name: node.key,
    description: node.description,
    isFinal: node.type === 'final',
    initial: initial && idOf(initial),
    effects: Object.entries(effects).flatMap(([when, names]) =>
      names.length > 0 ? `${when} / ${names.join(', ')}` : [],
    ),
    reactions: transitionsOf(node)
      .filter(({ target }) => !target)
      .map(toTrigger),
    children: childrenOf(node).map(toState),
  };
}

function edgesOf(node: AnyStateNode): Omit<Edge, 'isHappy'>[] {
  const transitions = transitionsOf(node);
  const targets = new Set(transitions.flatMap(({ target }) => target ?? []));
  const own = [...targets].map((target) => ({
    id: `${idOf(node)}>${idOf(target)}`,
    source: idOf(node),
    target: idOf(target),
    landing: landingOf(target),
    triggers: transitions.filter((each) => each.target?.includes(target)).map(toTrigger),
  }));
  return [...own, ...childrenOf(node).flatMap(edgesOf)];
}

function toTrigger({ eventType, guard, actions, source }: AnyTransitionDefinition): Trigger {
  const event = String(eventType);
  const [condition] = namesOf([guard]);
  return {
    event,
    label: eventLabel(event, source.machine) + (condition ? ` [${condition}]` : ''),
    hasCondition: guard !== undefined,
    actions: namesOf(actions),
    faultMessage: actions
      .map((action) => fieldOf(fieldOf(action, 'params'), 'message'))
      .find((message) => typeof message === 'string'),
  };
}

/** XState adds actions of its own, as functions, to start and stop timers. They are left out. */
const namesOf = (references: readonly unknown[]): string[] =>
  references
    .map((reference) => fieldOf(reference, 'type') ?? reference)
    .filter((name) => typeof name === 'string');

const fieldOf = (value: unknown, key: string): unknown =>
  typeof value === 'object' && value !== null ? Reflect.get(value, key) : undefined;

const transitionsOf = (node: AnyStateNode): AnyTransitionDefinition[] => [
  ...(node.always ?? []),
  ...[...node.transitions.values()].flat(),
];

const childrenOf = (node: AnyStateNode): AnyStateNode[] => Object.values(node.states);

const initialOf = (node: AnyStateNode): AnyStateNode | undefined =>
  node.type === 'compound' ? node.initial.target[0] : undefined;

function landingOf(node: AnyStateNode): string {
  const initial = initialOf(node);
  return initial ? landingOf(initial) : idOf(node);
}

const idOf = (node: AnyStateNode): string => node.path.join('.');
