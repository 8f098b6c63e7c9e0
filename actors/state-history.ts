import { type InspectionEvent, isMachineSnapshot, type StateValue } from 'xstate';
import type { ChildReport, Inspection } from '../contract/inspection.js';
import { stateName } from '../machines/state-name.js';

/** Remembers the states that each actor went through: one array push for each change of state. */
export interface StateHistory {
  /** For `createActor`'s `inspect` option. */
  readonly inspect: (event: InspectionEvent) => void;
  /**
   * Call it before the child starts. `onStep` hears of each new state.
   * Returns the way to forget a child that was refused.
   */
  follow(
    child: Pick<ChildReport, 'id' | 'machine' | 'runtime'>,
    onStep?: (path: readonly string[]) => void,
  ): () => void;
  retire(id: string): void;
  report(): Inspection;
}

interface Followed {
  readonly report: ChildReport;
  readonly onStep: ((path: readonly string[]) => void) | undefined;
}

export const HISTORY_TOPIC = 'history';

const KEPT_STEPS = 200;
const KEPT_DISCOVERIES = 10;

export function createStateHistory(notify: (topic: string) => void): StateHistory {
  const rootPath: string[] = [];
  const live = new Map<string, Followed>();
  let retired: ChildReport[] = [];
  let version = 0;

  function changed(): void {
    version += 1;
    notify(HISTORY_TOPIC);
  }

  function extend(path: string[], state: string): boolean {
    if (path.at(-1) === state) return false;
    if (path.push(state) > KEPT_STEPS) path.shift();
    changed();
    return true;
  }

  return {
    inspect(event) {
      if (event.type !== '@xstate.snapshot' && event.type !== '@xstate.microstep') return;
      const { snapshot } = event;
      if (!isMachineSnapshot(snapshot) || snapshot.status === 'error') return;
      const state = stateName(snapshot.value as StateValue);
      if (snapshot.machine.id === 'supervisor') extend(rootPath, state);
      // A recovery actor has no id of its own, and its states belong to another chart.
      const { id = '' } = snapshot.context as { id?: string };
      const followed = live.get(id);
      if (followed && extend(followed.report.path, state)) followed.onStep?.(followed.report.path);
    },
    follow(child, onStep) {
      live.set(child.id, { report: { ...child, live: true, path: [] }, onStep });
      return () => live.delete(child.id);
    },
    retire(id) {
      const report = live.get(id)?.report;
      live.delete(id);
      if (report?.machine === 'discovery') {
        retired = [{ ...report, live: false }, ...retired].slice(0, KEPT_DISCOVERIES);
      }
      changed();
    },
    report: () =>
      structuredClone({
        version,
        pid: process.pid,
        path: rootPath,
        children: [...Array.from(live.values(), ({ report }) => report), ...retired],
      }),
  };
}
