import { isWithin } from '../../files/path.js';
import { describeProcess, listProcesses } from '../../linux/processes.js';
import { TASK_VARIABLE } from './marker.js';

export interface Suspect {
  readonly pid: number;
  readonly command: readonly string[];
  /** It has the task's id in its environment. Otherwise it only runs in the workdir. */
  readonly isAgents: boolean;
}

/** Processes that may be an agent's. Finding none is no proof: a process can hide both signs. */
export function findSuspects(taskId: string | undefined, root: string | undefined): Suspect[] {
  return listProcesses().flatMap(({ pid }) => {
    const details = pid === process.pid ? undefined : describeProcess(pid);
    if (!details) return [];
    const isAgents = details.environment.includes(`${TASK_VARIABLE}=${taskId}`);
    const isInside = root !== undefined && isWithin(details.cwd, root);
    return isAgents || isInside ? [{ pid, command: details.command, isAgents }] : [];
  });
}
