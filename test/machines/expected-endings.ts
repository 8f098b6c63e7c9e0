// What callers are promised, worked out from a path's events alone. Nothing here reads a machine
// or the states that a path went through, so a wrong chart cannot agree with itself.
import type { Path } from '../../machines/paths/generate-paths.js';
import { parseEvent } from './replay.js';

/** A task that is cut short says so at once. */
const STORED_AT_ONCE = {
  cancel: 'cancelled',
  shutdown: 'interrupted BRIDGE_SHUTDOWN',
  deadline: 'interrupted AGENT_TASK_TIMED_OUT',
  requestExpiry: 'interrupted AGENT_INTERACTION_TIMED_OUT',
};
/** These promise a free workdir, so they are stored after the cleanup. */
const STORED_WHEN_FREE = {
  'provider.completed': 'succeeded',
  'provider.failed': 'failed AGENT_PROVIDER_ERROR',
  'check.passed': 'succeeded',
  'check.broke': 'failed CHECK_FAILED',
  enterLimit: 'failed COPY_FAILED',
  launchLimit: 'failed AGENT_RUNTIME_NOT_READY',
  idleLimit: 'failed AGENT_PROVIDER_DISCONNECTED',
};
const FAILED_WHILE_ASKING = 'interrupted AGENT_PROVIDER_ERROR';
const NOT_PROVEN_GONE = 'interrupted AGENT_PROVIDER_DISCONNECTED';

export const ENDINGS = [
  ...Object.values(STORED_AT_ONCE),
  ...Object.values(STORED_WHEN_FREE),
  FAILED_WHILE_ASKING,
  NOT_PROVEN_GONE,
];

export const describeStatus = (status?: string, errorCode?: string | null) =>
  errorCode ? `${status} ${errorCode}` : status;

/** The task's stored status after each event of `path`. The last is its ending. */
export function expectedStatuses(path: Path): string[] {
  let requests: { id: string; kind: string; isReady: boolean }[] = [];
  let hasStarted = false;
  let stored: string | undefined;
  let held: string | undefined;
  let isProvenGone = false;
  const maxRounds = maxRoundsOf(path);
  let failures = 0;
  let isStuck = false;
  let awaitsCheck = false;
  const shown = () => (requests[0]?.isReady ? requests[0] : undefined);
  const remove = (id: string) => (requests = requests.filter((request) => request.id !== id));

  function whileLive(event: Path[number]['event']) {
    const { kind, name } = parseEvent(event);
    if (name === 'provider.started') hasStarted = true;
    // An approval is shown only after its advice, or the lack of it.
    if (name === 'provider.asked')
      requests.push({ ...event.request, isReady: event.request.kind === 'question' });
    if (name === 'advise' || name === 'adviceLimit') requests[0]!.isReady = true;
    if (name === 'provider.withdrew') remove(event.requestId);
    if (name === 'answer' && event.requestId === shown()?.id) {
      remove(event.requestId);
      if (event.resolution.decision === 'cancel_task') stored = 'cancelled';
    }
    if (name === 'provider.failed' && shown()) stored = FAILED_WHILE_ASKING;
    stored ??= STORED_AT_ONCE[name];
    const hasCopyFailed = kind === 'error' && name === 'enterCopy';
    held = STORED_WHEN_FREE[hasCopyFailed ? 'enterLimit' : name];

    // With a check, the agent's word counts for nothing.
    if (name === 'provider.completed' && maxRounds > 0) {
      [held, requests, awaitsCheck] = [undefined, [], true];
    }
    if (['endProcesses', 'killLimit'].includes(name) && !event.output) stored = NOT_PROVEN_GONE;
    if (name === 'compareFiles' && awaitsCheck) isStuck = event.output === false;
    if (name === 'check.failed') {
      [failures, awaitsCheck] = [failures + 1, false];
      if (isStuck || failures === maxRounds) held = STORED_WHEN_FREE['check.broke'];
    }
  }

  return path.map(({ event }, index) => {
    const { name } = parseEvent(event);
    if (!stored && !held) whileLive(event);
    if (name === 'endProcesses' || name === 'killLimit') isProvenGone = event.output === true;

    if (stored) return stored;
    if (held && index === path.length - 1) return isProvenGone ? held : NOT_PROVEN_GONE;
    if (!held && shown()) return `waiting_for_${shown()!.kind}`;
    return hasStarted ? 'running' : 'starting';
  });
}

/** Whether the path is that of a task with a private copy to enter. */
export const isIsolated = (path: Path) => (path[0]!.summary as { needsCopy: boolean }).needsCopy;

export const maxRoundsOf = (path: Path) =>
  (path[0]!.summary as { maxRounds?: number }).maxRounds ?? 0;

/** A caller that has cancelled wants no answer. Otherwise the first thing to end the work counts. */
export function expectedDiscovery(path: Path) {
  const events = path.map(({ event }) => parseEvent(event));
  if (events.some(({ name }) => name === 'cancel')) return 'cancelled';
  for (const { kind, name } of events) {
    if (name === 'shutdown') return 'cancelled';
    if (name === 'timeout') return 'timedOut';
    if (kind === 'error') return 'failed';
    if (name === 'list') return 'listed';
  }
  throw new Error('nothing in the path ends a discovery');
}
