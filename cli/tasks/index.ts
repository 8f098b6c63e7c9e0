import { readOwnerKey } from '../../bridge/owner-key.js';
import { METHODS } from '../../contract/methods.js';
import type { Flags } from '../../settings/flags.js';
import { SettingsError } from '../../settings/settings-error.js';
import { findBridge, reachBridge } from '../bridge/find-bridge.js';
import { createOutput } from '../terminal/output.js';
import { applyTask, type ChangeFlags, discardTask, showDiff, undoTask } from './changes.js';
import { cancelTask, decide } from './decide.js';
import { findTaskId } from './find-task.js';
import { followTask, type ListFilter, listTasks, showTask } from './view.js';

export type TaskAction =
  | 'list'
  | 'show'
  | 'follow'
  | 'approve'
  | 'deny'
  | 'cancel'
  | 'diff'
  | 'apply'
  | 'discard'
  | 'undo';

export interface TaskFlags extends Flags, ChangeFlags {
  readonly json?: boolean;
  readonly workdir?: string;
  readonly status?: string;
  readonly limit: number;
  readonly session?: boolean;
  readonly request?: string;
  readonly reason?: string;
}

export async function runTasks(action: TaskAction, typed: string, flags: TaskFlags): Promise<void> {
  const location = findBridge(flags);
  const bridge = reachBridge(location);
  const output = createOutput(flags.json);
  if (action === 'list') {
    return listTasks(bridge, { ...flags, status: parseStatus(flags.status) }, output);
  }

  const id = await findTaskId(bridge, typed);
  const requestId = flags.request;
  const ownerKey = readOwnerKey(location.stateDir);
  switch (action) {
    case 'show':
      return showTask(bridge, id, output);
    case 'follow':
      process.exitCode = (await followTask(bridge, id, output)) ? 0 : 1;
      return;
    case 'approve': {
      const decision = flags.session ? 'approve_session' : 'approve_once';
      return decide(bridge, id, { decision, requestId, ownerKey }, output);
    }
    case 'deny':
      return decide(
        bridge,
        id,
        { decision: 'deny', requestId, reason: flags.reason, ownerKey },
        output,
      );
    case 'cancel':
      return cancelTask(bridge, id, output);
    case 'diff':
      return showDiff(bridge, id, output);
    case 'apply':
      return applyTask(bridge, id, flags, output);
    case 'discard':
      return discardTask(bridge, id, flags, output);
    case 'undo':
      return undoTask(bridge, id, flags, output);
  }
}

function parseStatus(typed: string | undefined): ListFilter['status'] {
  const { status } = METHODS['task.list'].params.shape;
  const parsed = status.safeParse(typed?.toLowerCase());
  if (parsed.success) return parsed.data;
  throw new SettingsError(`--status must be one of ${status.unwrap().options.join(', ')}.`);
}
