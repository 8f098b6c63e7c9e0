import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

export interface ListedProcess {
  readonly pid: number;
  /** The letter that `ps` shows. */
  readonly state: string;
  readonly parent: number;
}

export interface ProcessDetails {
  readonly command: readonly string[];
  readonly cwd: string;
  /** `NAME=value` entries, as they were when the process started. */
  readonly environment: readonly string[];
}

export function listProcesses(): ListedProcess[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => unlessGone(() => [readProcess(Number(name))]) ?? []);
}

/** A zombie can do nothing, and only its parent can remove it. */
export const isRunning = (pid: number): boolean =>
  unlessGone(() => readProcess(pid).state !== 'Z') ?? false;

/** `undefined` for a process that has ended or is another user's. */
export const describeProcess = (pid: number): ProcessDetails | undefined =>
  unlessGone(() => ({
    command: readList(pid, 'cmdline'),
    cwd: readlinkSync(`/proc/${pid}/cwd`),
    environment: readList(pid, 'environ'),
  }));

/** Changes at every boot, and no process survives one. */
export const readBootId = (): string =>
  readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();

function readProcess(pid: number): ListedProcess {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  // The name, in parentheses, may itself hold spaces and parentheses.
  const [state = '', parent] = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 2);
  return { pid, state, parent: Number(parent) };
}

const readList = (pid: number, file: string): string[] =>
  readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0').filter(Boolean);

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
