import type { TaskDiscard } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Workspace } from '../../leases/workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import { looksBuilt } from '../snapshots/build-output.js';
import type { SnapshotPair } from '../snapshots/compare.js';
import { nameSome } from '../snapshots/reply.js';
import type { Planned } from '../snapshots/snapshots.js';
import type { Store } from '../snapshots/store.js';
import { mayShow } from '../snapshots/visibility.js';
import { appliesOf, lastKey } from './applies.js';
import { keepWork, readWork } from './read-work.js';
import { removeCopy } from './remove-copy.js';
import type { CopyServices } from './services.js';

export interface DiscardRequest {
  readonly copy: CopyRow;
  /** Absent if the workdir that was copied is no longer served. */
  readonly workspace: Workspace | undefined;
  readonly params: MethodParams<'task.discard'>;
}

/** A discard first stores the copy's work. It refuses, unless forced, where that would lose some. */
export async function planDiscard(
  services: CopyServices,
  { copy, workspace, params }: DiscardRequest,
  signal: AbortSignal,
): Promise<Planned<TaskDiscard>> {
  const { task_id, force, filters } = params;
  const { store } = services.snapshots;
  const { copy_id: id } = copy;
  const reply = { task_id, discarded: true, freed_bytes: copy.size_bytes } as const;
  const remove = (): Promise<void> => removeCopy(services, id);
  if (copy.state !== 'ready') return { reply, write: remove };

  const kept = await store
    .read(task_id, async () => {
      if (!workspace) throw new Error('the workdir is no longer served');
      const work = await readWork(store, copy, workspace, signal);
      const hashes = (await store.changesOf(work)).changes.flatMap(
        ({ after }) => after?.hash ?? [],
      );
      await store.objects.flush([...hashes, work.after.tree]);
      await keepWork(store, lastKey(id), workspace.root, work);
      return findUnkept(store, work);
    })
    .catch(() => undefined);
  signal.throwIfAborted();
  if (!force && (!kept || !workspace)) throw refusal('its work could not be stored first');
  if (!force && kept && workspace && kept.paths.length > 0) {
    const names = nameSome(kept.paths, mayShow(workspace, filters));
    throw refusal(`it has the only copy of ${names}, which no snapshot can hold`);
  }

  const taskCount = services.store.copies.tasksIn(id).length;
  const isApplied = appliesOf(services, copy).some(
    (apply) => apply.state === 'applied' && apply.taskCount === taskCount,
  );
  const note = [
    taskCount > 1 && `All ${taskCount} tasks that ran in the copy have lost it.`,
    kept?.hasCommits && 'The commits and branches that were made in the copy are gone.',
    kept &&
      !isApplied &&
      'Until the task is deleted, its diff stays readable, and apply_agent_task with force: true can still bring its work.',
  ].filter(Boolean);
  return { reply: { ...reply, ...(note.length > 0 && { note: note.join(' ') }) }, write: remove };
}

/** What the copy has gained that is in no snapshot, other than what a build can make again. */
async function findUnkept(
  store: Store,
  work: SnapshotPair,
): Promise<{ paths: string[]; hasCommits: boolean }> {
  const { changes, uncovered } = await store.changesOf(work);
  const gained = uncovered.filter(({ after }) => after !== undefined);
  const isSpare = ({ path, reason }: (typeof gained)[number]): boolean =>
    ['repository', 'special'].includes(reason) || (reason === 'ignored' && looksBuilt(path));
  return {
    paths: [
      ...gained.filter((item) => !isSpare(item)),
      ...changes.filter(({ after }) => after && !after.hash),
    ].map(({ path }) => path),
    hasCommits: gained.some(({ reason }) => reason === 'repository'),
  };
}

const refusal = (cause: string): ServerFsError =>
  new ServerFsError(
    'DISCARD_WOULD_LOSE_WORK',
    `the copy was not removed, as ${cause}. If the user does not need that, pass force: true.`,
  );
