import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { listProcesses } from '../../linux/processes.js';

/** A zombie can do nothing, and only its parent can remove it. */
export function isRunning(pid: number) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    return stat[stat.lastIndexOf(')') + 2] !== 'Z';
  } catch {
    return false;
  }
}

export function childrenOf(pid: number, all = listProcesses()) {
  return all.filter(({ parent }) => parent === pid).map((child) => child.pid);
}

/** Parents come before their children. */
export function descendantsOf(pid: number, all = listProcesses()): number[] {
  return childrenOf(pid, all).flatMap((child) => [child, ...descendantsOf(child, all)]);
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
