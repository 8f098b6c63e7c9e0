import type { Bridge } from '../../contract/bridge.js';
import type { Flags } from '../../settings/flags.js';
import type { UndoFlags } from '../terminal/changes.js';
import type { Output } from '../terminal/output.js';

export interface TaskFlags extends Flags, UndoFlags {
  readonly json?: boolean;
  readonly workdir?: string;
  readonly status?: string;
  readonly limit: number;
  readonly session?: boolean;
  /** The request that the person has read, if they named one. */
  readonly request?: string;
  readonly reason?: string;
  readonly useTask?: readonly string[];
  readonly useWorkdir?: readonly string[];
}

/** What each action on one task is given. */
export interface TaskCall {
  readonly bridge: Bridge;
  readonly task_id: string;
  readonly flags: TaskFlags;
  readonly output: Output;
  readonly ownerKey: string | undefined;
}
