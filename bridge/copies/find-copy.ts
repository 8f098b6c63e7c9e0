import { ServerFsError } from '../../contract/errors.js';
import { copyWorkspace } from '../../leases/copy-workspace.js';
import { findWorkspace, type Workspace } from '../../leases/workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import type { TaskRow } from '../../persistence/task-row.js';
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

export function copyOfTask({ store }: CopyServices, task: TaskRow): CopyRow {
  if (task.copy_id !== null) return store.copies.get(task.copy_id);
  throw new ServerFsError(
    'AGENT_TASK_NOT_ISOLATED',
    'that task had no private copy: it worked in the workdir itself. undo_agent_task takes its changes back.',
  );
}

/** The copy of an earlier task, for one more task to run in. */
export function copyToEnter(services: CopyServices, earlier: TaskRow): CopyRow {
  const copy = copyOfTask(services, earlier);
  if (copy.state === 'ready') return copy;
  throw copy.state === 'preparing'
    ? new ServerFsError(
        'AGENT_TASK_NOT_FINISHED',
        "that task's private copy is not ready. Wait for the task with get_agent_task.",
      )
    : discarded('Submit a new task.');
}

/** For a task whose work no tool can reach, since its workdir names another folder now. */
export function whereWorkIs({ store }: CopyServices, { copy_id: id }: TaskRow): string {
  if (id === null || store.copies.get(id).state !== 'ready') return '';
  return ` Its files are still in the private copy: the user can take them from copies/${id} in the server's state folder.`;
}

export const discarded = (nextStep: string): ServerFsError =>
  new ServerFsError('COPY_DISCARDED', `that task's private copy has been removed. ${nextStep}`);
