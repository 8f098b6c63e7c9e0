import { describeProcess, listProcesses } from '../linux/processes.js';
import { isInside } from './is-inside.js';

/** Holds the task's id in an agent's environment, so that its stray processes can be recognised. */
export const TASK_VARIABLE = 'SERVERFS_TASK_ID';

export interface Suspect {
  readonly pid: number;
  readonly command: readonly string[];
  /** It has the task's id in its environment. Otherwise it only runs in the workdir. */
  readonly isAgents: boolean;
}

/** Processes that may be an agent's. It can miss one that cleared its variables and moved away. */
export function findSuspects(taskId: string | undefined, root: string | undefined): Suspect[] {
  return listProcesses().flatMap(({ pid }) => {
    const details = pid === process.pid ? undefined : describeProcess(pid);
    if (!details) return [];
    const isAgents = details.environment.includes(`${TASK_VARIABLE}=${taskId}`);
    const isInWorkdir = root !== undefined && isInside(details.cwd, root);
    return isAgents || isInWorkdir ? [{ pid, command: details.command, isAgents }] : [];
  });
}
