import { setTimeout } from 'node:timers/promises';
import { GUARD_SCRIPT } from '../../linux/guard/spawn-guard.js';
import { describeProcess, isRunning, listProcesses } from '../../linux/processes.js';

export { isRunning };

export function childrenOf(pid: number, all = listProcesses()) {
  return all.filter(({ parent }) => parent === pid).map((child) => child.pid);
}

/** Parents come before their children. */
export function descendantsOf(pid: number, all = listProcesses()): number[] {
  return childrenOf(pid, all).flatMap((child) => [child, ...descendantsOf(child, all)]);
}

/** A Bridge's descendants, but for the one guard that may wait there with no program. */
export function workOf(bridge: number) {
  const all = listProcesses();
  const spare = childrenOf(bridge, all).find(
    (pid) => childrenOf(pid, all).length === 0 && mayBeGuard(pid, bridge),
  );
  return descendantsOf(bridge, all).filter((pid) => pid !== spare);
}

/** While a process starts, it has its parent's command line, and then for a moment none. */
function mayBeGuard(pid: number, parent: number) {
  const scriptOf = (id: number) => describeProcess(id)?.command[1];
  return [GUARD_SCRIPT, scriptOf(parent), undefined].includes(scriptOf(pid));
}

/** For what sends us no event, such as the end of a process that is not our child. */
export async function until<T>(check: () => T | Promise<T>, limitMs = 60_000) {
  const deadline = Date.now() + limitMs;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`never came true: ${String(check)}`);
    await setTimeout(20);
  }
}

export const untilGone = (pids: number[]) => until(() => !pids.some(isRunning));
