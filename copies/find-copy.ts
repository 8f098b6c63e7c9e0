import { ServerFsError } from '../contract/errors.js';
import { copyWorkspace } from '../leases/copy-workspace.js';
import { findWorkspace, type Workspace } from '../leases/workspace.js';
import type { CopyRow } from '../persistence/copies.js';
import type { TaskRow } from '../persistence/task-row.js';
import type { CopyServices } from './services.js';

/** Where a stored task ran: its private copy, or else its workdir. */
export function workspaceOfTask(
  { settings, store }: CopyServices,
  task: TaskRow,
): Workspace | undefined {
  const original = findWorkspace(settings, task);
  if (!original || task.copy_id === null) return original;
  return copyWorkspace(original, settings.stateDir, store.copies.get(task.copy_id));
}

/** A task in the queue has no copy yet, but its manifest says whether it will. */
export const isIsolated = ({ copy_id, manifest_json }: TaskRow): boolean =>
  copy_id !== null || manifest_json?.isolated === true;

export function copyOfTask({ store }: CopyServices, task: TaskRow): CopyRow {
  if (task.copy_id !== null) return store.copies.get(task.copy_id);
  if (isIsolated(task)) throw task.completed_at ? discarded('gone') : notReady();
  throw new ServerFsError(
    'AGENT_TASK_NOT_ISOLATED',
    'that task had no private copy: it worked in the workdir itself. undo_agent_task takes its changes back.',
  );
}

/** Throws unless the copy's files are all there. */
export function assertWhole({ state }: CopyRow): void {
  if (state !== 'ready') throw state === 'preparing' ? notReady() : discarded(state);
}

const notReady = (): ServerFsError =>
  new ServerFsError(
    'AGENT_TASK_NOT_FINISHED',
    "that task's private copy is not ready. Wait for the task with get_agent_task.",
  );

/** For a task whose work no tool can reach, since its workdir names another folder now. */
export function whereWorkIs({ store }: CopyServices, { copy_id: id }: TaskRow): string {
  if (id === null || store.copies.get(id).state !== 'ready') return '';
  return ` Its files are still in the private copy: the user can take them from copies/${id} in the server's state folder.`;
}

export const discarded = (state: CopyRow['state']): ServerFsError =>
  new ServerFsError(
    'COPY_DISCARDED',
    state === 'discarded'
      ? "that task's private copy has been discarded. Its work is still kept: apply_agent_task with force: true applies it, and a new task with in_copy_of brings the copy back."
      : "that task's private copy has been removed, or was never ready. Submit a new task.",
  );
