import type { Chart, Edge, State } from './chart.js';
import { edgeLines, reactionLines } from './labels.js';
import { contains, isRow } from './nesting.js';

/**
 * The chart as a `stateDiagram-v2`. Mermaid 11 piles up the labels of arrows that cross a border,
 * so each arrow joins two siblings, and its label names the inner states that it really joins.
 */
export const toMermaid = ({ root, edges }: Chart): string =>
  ['stateDiagram-v2', ...blockOf(root, edges).map(indent)].join('\n');

function blockOf(state: State, edges: readonly Edge[]): string[] {
  const { initial, children } = state;
  return [
    ...(isRow(state, edges) ? ['direction LR'] : []),
    ...children.flatMap((child) => declarationOf(child, edges)),
    ...(initial === undefined ? [] : [`[*] --> ${keyOf(initial)}`]),
    ...edges.flatMap((edge) => arrowAmong(children, edge)),
    ...children.filter(({ isFinal }) => isFinal).map(({ id }) => `${keyOf(id)} --> [*]`),
    ...sharedReactionsOf(state),
  ];
}

function declarationOf(state: State, edges: readonly Edge[]): string[] {
  const key = keyOf(state.id);
  const head = `state "${state.name}" as ${key}`;
  if (state.children.length > 0) return [`${head} {`, ...blockOf(state, edges).map(indent), '}'];
  // A loop's label would land on its neighbours, so it is written in the state.
  const loops = edges
    .filter(({ source, target }) => source === state.id && target === state.id)
    .flatMap(({ triggers }) => triggers.map(({ label }) => `${label} / enter again`));
  return [head, ...[...reactionLines(state.reactions), ...loops].map((line) => `${key}: ${line}`)];
}

/** A state with children can hold no text, so its reactions get a box beside them. */
function sharedReactionsOf({ id, reactions }: State): string[] {
  if (reactions.length === 0) return [];
  const key = `${keyOf(id)}_any`;
  const title = id === '' ? 'in every state' : 'in every state here';
  return [`state "${title}" as ${key}`, `${key}: ${reactionLines(reactions).join('<br>')}`];
}

function arrowAmong(siblings: readonly State[], { source, target, triggers }: Edge): string[] {
  const from = siblings.find(({ id }) => contains(id, source));
  const to = siblings.find(({ id }) => contains(id, target));
  if (!from || !to || from === to) return [];
  const lines = [
    ...(source === from.id ? [] : [`(from ${nameOf(source)})`]),
    ...edgeLines(triggers),
    ...(target === to.id ? [] : [`(to ${nameOf(target)})`]),
  ];
  return [`${keyOf(from.id)} --> ${keyOf(to.id)}: ${lines.join('<br>')}`];
}

/** Names such as `snapshotting` repeat, so a state's key is its whole path. */
const keyOf = (id: string): string => id.replaceAll('.', '_');

const nameOf = (id: string): string => id.slice(id.lastIndexOf('.') + 1);

const indent = (line: string): string => `  ${line}`;
