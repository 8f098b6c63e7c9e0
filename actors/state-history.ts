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
  retire(id: string, outcome?: ChildOutcome): void;
  report(): Inspection;
}

/** What the contexts of the supervisor's children have in common. */
type ChildContext = Pick<ActorReport, 'id' | 'runtime' | 'subject'>;

export const HISTORY_TOPIC = 'history';

const KEPT_STEPS = 200;
const KEPT_OF_EACH_MACHINE = 10;
const ERROR_BYTES = 2048;

export function createStateHistory(
  notify: (topic: string) => void,
  storeTaskPath: (id: string, path: string[]) => void,
): StateHistory {
  const rootPath: string[] = [];
  const live = new Map<string, ActorReport>();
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

  function retire(id: string, outcome?: ChildOutcome): void {
    const report = live.get(id);
    live.delete(id);
    if (report && report.machine !== 'task') {
      const all = [
        { ...report, outcome: outcome?.status, error: errorOf(outcome), live: false },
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

      const { id, runtime, subject } = snapshot.context as ChildContext;
      if (snapshot.status === 'active' && live.get(id)?.machine !== machine) {
        // A recovery takes the place, and the id, of a child that crashed.
        retire(id);
        live.set(id, {
          id,
          machine,
          runtime,
          subject,
          live: true,
          path: [],
          started_at: timestamp(),
        });
      }
      const report = live.get(id);
      if (report?.machine === machine && extend(report.path, state) && machine === 'task')
        storeTaskPath(id, report.path);
    },
    retire,
    report() {
      const children = [...live.values(), ...retired.values()].flat();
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

const errorOf = (outcome: ChildOutcome | undefined): string | undefined =>
  outcome?.error ? abridge(redactText(messageOf(outcome.error)), ERROR_BYTES) : undefined;
