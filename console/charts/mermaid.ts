import type { Chart, Edge, State } from './chart.js';
import { edgeLines, reactionLine } from './labels.js';
import { flatten, parentOf } from './nesting.js';

/** The chart as a `stateDiagram-v2`. */
export function toMermaid({ root, edges }: Chart): string {
  const finals = root.children.filter(({ isFinal }) => isFinal);
  // Mermaid moves a state into any block that mentions it, so arrows between blocks stand outside.
  const crossings = edges.filter(({ source, target }) => parentOf(source) !== parentOf(target));
  const lines = [
    ...blockOf(root, edges),
    ...crossings.map(arrowOf),
    ...finals.map(({ id }) => `${keyOf(id)} --> [*]`),
    ...flatten(root).flatMap(noteOf),
  ];
  return ['stateDiagram-v2', ...lines.map(indent)].join('\n');
}

function blockOf({ id, initial, children }: State, edges: readonly Edge[]): string[] {
  const own = edges.filter(
    ({ source, target }) => parentOf(source) === id && parentOf(target) === id,
  );
  return [
    ...children.flatMap((child) => declarationOf(child, edges)),
    ...(initial === undefined ? [] : [`[*] --> ${keyOf(initial)}`]),
    ...own.map(arrowOf),
  ];
}

function declarationOf(state: State, edges: readonly Edge[]): string[] {
  const key = keyOf(state.id);
  const head = `state "${state.name}" as ${key}`;
  if (state.children.length > 0) return [`${head} {`, ...blockOf(state, edges).map(indent), '}'];
  return [head, ...state.reactions.map((reaction) => `${key}: ${reactionLine(reaction)}`)];
}

/** Only a state without children can hold lines of text, so the others get a note. */
function noteOf({ id, children, reactions }: State): string[] {
  if (children.length === 0 || reactions.length === 0) return [];
  const text = reactions.map(reactionLine).join('<br>');
  return id === ''
    ? [`state "In every state" as any`, `any: ${text}`]
    : [`note left of ${keyOf(id)}: ${text}`];
}

const arrowOf = ({ source, target, triggers }: Edge): string =>
  `${keyOf(source)} --> ${keyOf(target)}: ${edgeLines(triggers).join('<br>')}`;

/** Names repeat, as `snapshotting` does, so a state goes by its whole path. */
const keyOf = (id: string): string => id.replaceAll('.', '_');

const indent = (line: string): string => `  ${line}`;
