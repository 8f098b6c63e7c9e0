import { type InspectionEvent, isMachineSnapshot, type StateValue } from 'xstate';
import { redactText } from '../bridge/advisor/redact.js';
import { abridge } from '../bridge/tasks/text.js';
import { messageOf } from '../contract/errors.js';
import type { ActorReport, Inspection } from '../contract/inspection.js';
import { stateName } from '../machines/state-name.js';
import type { ChildOutcome } from '../machines/supervisor/types.js';
import { timestamp } from '../persistence/sql.js';

/** Remembers the states that each actor went through: one array push for each change of state. */
export interface StateHistory {
  /** For `createActor`'s `inspect` option. It follows each child from its first state. */
  readonly inspect: (event: InspectionEvent) => void;
  /**
   * Names a child's runtime. Call it before the child starts. `onStep` hears of each new state.
   * Returns the way to forget a child that was refused.
   */
  follow(child: Identity, onStep?: (path: readonly string[]) => void): () => void;
  retire(id: string, outcome?: ChildOutcome): void;
  report(): Inspection;
}

type Identity = Pick<ActorReport, 'id' | 'machine' | 'runtime' | 'subject'>;

interface Followed {
  readonly report: ActorReport;
  readonly onStep: ((path: readonly string[]) => void) | undefined;
}

/** What the contexts of the supervisor's children have in common. */
interface ChildContext {
  readonly id: string;
  readonly subject?: string;
}

export const HISTORY_TOPIC = 'history';

const KEPT_STEPS = 200;
const KEPT_OF_EACH_MACHINE = 10;
const ERROR_BYTES = 2048;

export function createStateHistory(notify: (topic: string) => void): StateHistory {
  const rootPath: string[] = [];
  const live = new Map<string, Followed>();
  /** By machine, newest first. A task is left out, since its path is stored with it. */
  const retired = new Map<string, ActorReport[]>();
  let version = 0;

  function changed(): void {
    version += 1;
    notify(HISTORY_TOPIC);
  }

  function extend(path: string[], state: string): boolean {
    if (!extendPath(path, state)) return false;
    changed();
    return true;
  }

  const follow: StateHistory['follow'] = (child, onStep) => {
    const report = { ...child, live: true, path: [], started_at: timestamp() };
    live.set(child.id, { report, onStep });
    return () => live.delete(child.id);
  };

  function retire(id: string, outcome?: ChildOutcome): void {
    const report = live.get(id)?.report;
    live.delete(id);
    if (report && report.machine !== 'task') {
      const all = [
        { ...report, ...describeResult(outcome), live: false },
        ...(retired.get(report.machine) ?? []),
      ];
      retired.set(report.machine, all.slice(0, KEPT_OF_EACH_MACHINE));
    }
    changed();
  }

  return {
    inspect(event) {
      if (event.type !== '@xstate.snapshot' && event.type !== '@xstate.microstep') return;
      const { snapshot } = event;
      if (!isMachineSnapshot(snapshot) || snapshot.status === 'error') return;
      const state = stateName(snapshot.value as StateValue);
      const machine = snapshot.machine.id;
      if (machine === 'supervisor') return void extend(rootPath, state);

      const { id, subject } = snapshot.context as ChildContext;
      if (snapshot.status === 'active' && live.get(id)?.report.machine !== machine) {
        // A recovery takes the place, and the id, of a child that crashed.
        retire(id);
        follow({ id, machine, subject });
      }
      const followed = live.get(id);
      if (followed?.report.machine !== machine) return;
      if (extend(followed.report.path, state)) followed.onStep?.(followed.report.path);
    },
    follow,
    retire,
    report() {
      const children = [
        ...Array.from(live.values(), ({ report }) => report),
        ...retired.values(),
      ].flat();
      return structuredClone({ version, pid: process.pid, path: rootPath, children });
    },
  };
}

/** Adds `state`, unless the path already ends there. A long path loses its oldest state. */
export function extendPath(path: string[], state: string): boolean {
  if (path.at(-1) === state) return false;
  if (path.push(state) > KEPT_STEPS) path.shift();
  return true;
}

function describeResult(result: ChildOutcome | undefined): Pick<ActorReport, 'outcome' | 'error'> {
  if (typeof result !== 'object') return { outcome: result };
  if (result.error === undefined) return { outcome: result.status };
  const error = abridge(redactText(messageOf(result.error)), ERROR_BYTES);
  return { outcome: result.status, error };
}
