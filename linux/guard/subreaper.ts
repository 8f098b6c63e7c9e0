import { constants } from 'node:os';
import { systemCodeOf } from '../../contract/errors.js';
import { systemCall } from '../libc.js';
import { listProcesses } from '../processes.js';
import type { Report } from './orders.js';

const prctl = systemCall('int prctl(int option, ulong a, ulong b, ulong c, ulong d)');
const waitpid = systemCall('int waitpid(int pid, _Out_ int *status, int options)');
const PR_SET_CHILD_SUBREAPER = 36;
const WNOHANG = 1;

/** How long a process has between SIGTERM and SIGKILL. */
const GRACE_MS = 2000;
const RECHECK_MS = 50;

const watchers = new Map<number | undefined, (exit: Report) => void>();
let wake: (() => void) | undefined;

/** From now on a descendant that loses its parent becomes our child, whatever its session. */
export function adoptOrphans(): void {
  prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  process.on('SIGCHLD', () => {
    reap();
    wake?.();
  });
}

export function onReaped(pid: number | undefined, watcher: (exit: Report) => void): void {
  watchers.set(pid, watcher);
}

/**
 * Resolves when the kernel says that we have no child, and so no descendant. Only our own children
 * are signalled, as their ids cannot be reused before we reap them. When one dies, its children
 * become ours. With `ask` and `wait` they have a short time to end, and `ask` sends them SIGTERM.
 */
export async function endChildren(first: 'ask' | 'wait' | 'kill'): Promise<void> {
  const killAt = performance.now() + (first === 'kill' ? 0 : GRACE_MS);
  const asked = new Set<number>();
  while (reap()) {
    const isLate = performance.now() >= killAt;
    const all = isLate || first === 'ask' ? listProcesses() : [];
    for (const { pid } of all.filter(({ parent }) => parent === process.pid)) {
      if (isLate) trySignal(pid, 'SIGKILL');
      else if (!asked.has(pid)) trySignal(pid, 'SIGTERM');
      asked.add(pid);
    }
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, RECHECK_MS);
    });
  }
}

/** Reaps the children that have exited. Returns whether any child is still running. */
function reap(): boolean {
  const status = new Int32Array(1);
  try {
    for (let pid = waitpid(-1, status, WNOHANG); pid > 0; pid = waitpid(-1, status, WNOHANG)) {
      watchers.get(pid)?.(decode(status[0] ?? 0));
    }
    return true;
  } catch (error) {
    if (systemCodeOf(error) === 'ECHILD') return false;
    throw error;
  }
}

function decode(status: number): Report {
  const signalNumber = status & 0x7f;
  if (signalNumber === 0) return { code: (status >> 8) & 0xff, signal: null };
  const [name] = Object.entries(constants.signals).find(([, n]) => n === signalNumber) ?? [];
  return { code: null, signal: (name ?? null) as NodeJS.Signals | null };
}

export function trySignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // We may not signal a child that became root. We keep waiting, and so keep the lease.
  }
}
