import { DEFAULT_TASK_LIMITS } from '../../contract/limits.js';
import { DEADLINES } from '../../machines/deadlines.js';
import type { Trigger } from './chart.js';

/** An event type as the charts spell it, such as `cancel`, `onDone` or `after killLimit (10 s)`. */
export function eventLabel(type: string): string {
  const [, delay] = /^xstate\.after\.(\w+)\./.exec(type) ?? [];
  if (delay !== undefined) return `after ${delay} (${lengthOf(delay)})`;
  const anyChild = type.endsWith('*') ? ' of a child' : '';
  if (type.startsWith('xstate.done.')) return `onDone${anyChild}`;
  if (type.startsWith('xstate.error.')) return `onError${anyChild}`;
  return type || 'always';
}

/** The label of an arrow. Short names share a line. */
export function edgeLines(triggers: readonly Trigger[]): string[] {
  const lines: string[] = [];
  for (const { label } of triggers) {
    const joined = `${lines.at(-1)}, ${label}`;
    if (lines.length > 0 && joined.length <= SHARED_LINE) lines.splice(-1, 1, joined);
    else lines.push(label);
  }
  return lines;
}

export const reactionLine = ({ label, actions }: Trigger): string =>
  `${label} / ${actions.join(', ')}`;

const SHARED_LINE = 20;

/** The delays that a machine reads from its input, and so cannot tell us. */
const VARIABLE_DELAYS: Readonly<Record<string, string>> = {
  deadline: `default ${duration(DEFAULT_TASK_LIMITS.task_timeout_seconds)}`,
  requestExpiry: `default ${duration(DEFAULT_TASK_LIMITS.interaction_timeout_seconds)}`,
  idleLimit: 'if set',
  timeout: 'by runtime',
};

function lengthOf(delay: string): string {
  const [, ms] = Object.entries(DEADLINES).find(([name]) => name === delay) ?? [];
  const length = ms === undefined ? VARIABLE_DELAYS[delay] : duration(ms / 1000);
  if (length === undefined) throw new Error(`the charts know no length for the delay ${delay}`);
  return length;
}

function duration(seconds: number): string {
  if (seconds % 3600 === 0) return `${seconds / 3600} h`;
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}
