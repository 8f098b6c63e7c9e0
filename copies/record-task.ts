// A task in a copy is a change like any other. These add what the copy itself must know of it.
import type { UndoCoverage } from '../contract/changes.js';
import { beginChange, coverageAtStart, endChange } from '../history/record-task.js';
import { compare } from '../history/tree.js';
import type { Workspace } from '../leases/workspace.js';
import { measureCopy } from './disk-use.js';
import { snapshotAt } from './records.js';
import type { CopyServices } from './services.js';
import { hasGitWork, toApply } from './work.js';

interface TaskInCopy {
  readonly id: string;
  readonly copyId: string;
  readonly workspace: Workspace;
}

/** The first task begins with the snapshot that its copy has just taken. */
export async function beginInCopy(
  services: CopyServices,
  { id, copyId, workspace }: TaskInCopy,
  signal: AbortSignal,
): Promise<UndoCoverage | undefined> {
  const maker = { kind: 'task', id, taskId: id } as const;
  const before = id === copyId ? snapshotAt(services, copyId, 'start') : undefined;
  if (!before) return beginChange(services.history, workspace, maker, { signal });
  const coverage = coverageAtStart(before);
  services.history.changes.add(workspace, maker, { before, coverage, isFinished: false });
  return coverage;
}

/** Also notes the copy's size, and whether it has any work yet. */
export async function endInCopy(
  services: CopyServices,
  { id, copyId, workspace }: TaskInCopy,
  signal: AbortSignal,
): Promise<UndoCoverage | undefined> {
  const { history, store } = services;
  const [coverage] = await Promise.all([
    endChange(history, workspace, id, { signal }),
    measureCopy(services, copyId, signal),
  ]);
  const [start, now] = [snapshotAt(services, copyId, 'start'), history.changes.get(id)?.after];
  if (!start || !now) return coverage;
  const steps = await history.use(() => compare(history.objects, start.tree, now.tree));
  const hasWork =
    toApply(steps).length > 0 || (await hasGitWork(services, store.copies.get(copyId), steps));
  store.copies.update(copyId, { is_untouched: Number(!hasWork) });
  // To undo this task is to undo its apply, which leaves nothing behind.
  history.changes.update(id, { coverage: { coverage: 'whole' } });
  return undefined;
}
