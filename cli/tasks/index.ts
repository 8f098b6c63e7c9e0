import { readOwnerKey } from '../../bridge/owner-key.js';
import { findBridge, reachBridge } from '../bridge/find-bridge.js';
import { createOutput } from '../terminal/output.js';
import { applyTask, discardTask, showDiff, undoTask } from './changes.js';
import { cancelTask, decide } from './decide.js';
import { findTaskId } from './find-task.js';
import type { TaskCall, TaskFlags } from './task-call.js';
import { followTask, listTasks, showTask } from './view.js';

const ACTIONS = {
  show: showTask,
  follow: followTask,
  approve: (call) => decide(call, call.flags.session ? 'approve_session' : 'approve_once'),
  deny: (call) => decide(call, 'deny'),
  cancel: cancelTask,
  diff: showDiff,
  apply: applyTask,
  discard: discardTask,
  undo: undoTask,
} satisfies Record<string, (call: TaskCall) => Promise<void>>;

export type TaskAction = 'list' | keyof typeof ACTIONS;

export async function runTasks(action: TaskAction, typed: string, flags: TaskFlags): Promise<void> {
  const location = findBridge(flags);
  const bridge = reachBridge(location);
  const output = createOutput(flags.json);
  if (action === 'list') return listTasks(bridge, flags, output);
  const task_id = await findTaskId(bridge, typed);
  const ownerKey = readOwnerKey(location.stateDir);
  return ACTIONS[action]({ bridge, task_id, flags, output, ownerKey });
}
