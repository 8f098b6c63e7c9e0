import { viewOutput } from '../../bridge/commands/view-output.js';
import { askTheOwner } from '../../bridge/owner-key.js';
import { viewTask } from '../../bridge/tasks/view.js';
import { viewEvents } from '../../bridge/tasks/view-events.js';
import { COMMAND_RUNTIME } from '../../contract/commands.js';
import { viewCopy } from '../../copies/view.js';
import { undoViewOf } from '../../history/undo/undo.js';
import { type Handler, waitForAny } from '../root.js';
import { HISTORY_TOPIC } from '../state-history.js';

export const getTask: Handler<'task.get'> = async (root, { task_id, wait_seconds }, signal) => {
  const { store } = root;
  await waitForAny(root, [task_id], wait_seconds, signal);
  const task = store.tasks.get(task_id);
  const undo = undoViewOf(root.history, task_id);
  const view = { ...viewTask(store, task), ...(undo && { undo }), ...viewCopy(root, task) };
  if (task.runtime === COMMAND_RUNTIME)
    return { ...view, ...(await viewOutput(root.results, task)) };
  const request = view.pending_request;
  const needsOwner = root.settings.approvals === 'owner' && request?.kind === 'approval';
  return needsOwner
    ? {
        ...view,
        pending_request: { ...request, owner_only: true },
        next_step: askTheOwner(root.settings, task_id, request.request_id),
      }
    : view;
};

export const readEvents: Handler<'task.events'> = async (root, params, signal) => {
  const { store, waits } = root;
  const { task_id, after_event_id, wait_seconds } = params;
  const task = store.tasks.get(task_id);
  const hasNews = (): boolean => {
    const [next] = store.events.after(task_id, after_event_id);
    return next !== undefined || !root.supervisor.isLive(task_id);
  };
  await waits.until(task_id, hasNews, wait_seconds, signal);
  return viewEvents(store, task, params);
};

export const readResult: Handler<'task.result.read'> = async ({ store, results }, params) => {
  const task = store.tasks.get(params.task_id);
  const chunk = await results.read(task, params.offset_bytes, params.max_bytes);
  const isRunning = task.completed_at === null;
  return { correlation_id: task.correlation_id, ...(isRunning && { is_running: true }), ...chunk };
};

export const readTaskPath: Handler<'task.path'> = ({ store }, { task_id }) => ({
  path: store.tasks.get(task_id).state_path_json ?? [],
});

export const listWorkdirs: Handler<'bridge.workdirs'> = ({ settings }) => ({
  workdirs: settings.workdirs.map(({ slot, alias }) => ({ slot, alias })),
});

export const inspectBridge: Handler<'bridge.inspect'> = async (
  { states, waits, takeoverPath },
  params,
  signal,
) => {
  const hasChanged = (): boolean => states.report().version !== params.after_version;
  await waits.until(HISTORY_TOPIC, hasChanged, params.wait_seconds, signal);
  return { ...states.report(), ...(takeoverPath && { takeover_path: [...takeoverPath] }) };
};
