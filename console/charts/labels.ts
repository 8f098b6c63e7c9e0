import type { AnyStateMachine } from 'xstate';
import { DEFAULT_TASK_LIMITS } from '../../contract/limits.js';
import type { Trigger } from './chart.js';

/** An event type as the charts spell it, such as `cancel`, `onDone` or `after killLimit (10 s)`. */
export function eventLabel(type: string, machine: AnyStateMachine): string {
  const [, delay] = /^xstate\.after\.(\w+)\./.exec(type) ?? [];
  if (delay !== undefined) return `after ${delay} (${lengthOf(delay, machine)})`;
  const anyChild = type.endsWith('*') ? ' of a child' : '';
  if (type.startsWith('xstate.done.')) return `onDone${anyChild}`;
  if (type.startsWith('xstate.error.')) return `onError${anyChild}`;
  return type || 'always';
}

/** The label of an arrow. Short names share a line. */
export const edgeLines = (triggers: readonly Trigger[]): string[] =>
  fillLines(
    triggers.map(({ label }) => label),
    EDGE_WIDTH,
  );

/** The events that a state handles in place. Those with the same guard and actions share lines. */
export function reactionLines(reactions: readonly Trigger[]): string[] {
  const eventsByEffect = new Map<string, string[]>();
  for (const { label, actions } of reactions) {
    const event = label.replace(/ \[.*\]$/, '');
    const effect = `${label.slice(event.length)} / ${actions.join(', ') || 'ignore'}`;
    eventsByEffect.set(effect, [...(eventsByEffect.get(effect) ?? []), event]);
  }
  return [...eventsByEffect].flatMap(([effect, events]) =>
    fillLines(events, REACTION_WIDTH).map((line) => line + effect),
  );
}

const EDGE_WIDTH = 20;
const REACTION_WIDTH = 60;

function fillLines(names: readonly string[], width: number): string[] {
  const lines: string[] = [];
  for (const name of names) {
    const joined = `${lines.at(-1)}, ${name}`;
    if (lines.length > 0 && joined.length <= width) lines.splice(-1, 1, joined);
    else lines.push(name);
  }
  return lines;
}

/** What to say of a delay that a machine reads from its input, in place of "varies". */
const VARIABLE_DELAYS: Readonly<Record<string, string>> = {
  deadline: `default ${duration(DEFAULT_TASK_LIMITS.task_timeout_seconds)}`,
  requestExpiry: `default ${duration(DEFAULT_TASK_LIMITS.interaction_timeout_seconds)}`,
  idleLimit: 'if set',
  timeout: 'by runtime',
};

function lengthOf(delay: string, machine: AnyStateMachine): string {
  const length = machine.implementations.delays[delay];
  if (length === undefined) throw new Error(`the machine has no length for the delay ${delay}`);
  return typeof length === 'number'
    ? duration(length / 1000)
    : (VARIABLE_DELAYS[delay] ?? 'varies');
}

function duration(seconds: number): string {
  if (seconds < 1) return `${seconds * 1000} ms`;
  if (seconds % 3600 === 0) return `${seconds / 3600} h`;
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}
