import type { TaskDiscard } from '../../contract/copies.js';
import { messageOf, ServerFsError } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Workspace } from '../../leases/workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import { isBuildOutput } from '../snapshots/build-output.js';
import { nameSome } from '../snapshots/reply.js';
import type { Planned } from '../snapshots/snapshots.js';
import type { Store } from '../snapshots/store.js';
import { mayShow } from '../snapshots/visibility.js';
import { hasWorkWaiting, lastKey } from './applies.js';
import { hasWorkInBranches, nameStrays } from './left-behind.js';
import { keepWork, readWork } from './read-work.js';
import { removeCopy } from './remove-copy.js';
import type { CopyServices } from './services.js';
import { withUnlistedChanges } from './unlisted-changes.js';

export interface DiscardRequest {
  readonly copy: CopyRow;
  /** Absent if the workdir that was copied is no longer served. */
  readonly workspace: Workspace | undefined;
  readonly params: MethodParams<'task.discard'>;
}

/** In words, what goes with a copy although its work has been stored. */
interface Losses {
  /** These need `force`. */
  readonly work: readonly string[];
  readonly others: readonly string[];
}

/** A discard first stores the copy's work. It refuses, unless forced, where that would lose some. */
export async function planDiscard(
  services: CopyServices,
  request: DiscardRequest,
  signal: AbortSignal,
): Promise<Planned<TaskDiscard>> {
  const { copy, params } = request;
  const { task_id, force } = params;
  const { store } = services.snapshots;
  const { copy_id: id } = copy;
  const reply = { task_id, discarded: true, freed_bytes: copy.size_bytes } as const;
  const remove = (): Promise<void> => removeCopy(services, id);
  if (copy.state !== 'ready') return { reply, write: remove };

  const losses = await store
    .read(task_id, () => storeWork(store, request, signal))
    .catch((error: unknown) => {
      signal.throwIfAborted();
      if (force) return undefined;
      throw refusal(`its work could not be stored first (${messageOf(error).replace(/\.$/, '')})`);
    });
  signal.throwIfAborted();
  if (!force && losses?.work.length) throw refusal(`only it has ${losses.work.join('; ')}`);

  const taskCount = services.store.copies.tasksIn(id).length;
  const lost = losses ? [...losses.work, ...losses.others] : ['all that was not applied'];
  const note = [
    taskCount > 1 && `All ${taskCount} tasks that ran in the copy have lost it.`,
    lost.length > 0 && `Gone for good: ${lost.join('; ')}.`,
    losses && hasWorkWaiting(services, copy) && STILL_STORED,
  ].filter(Boolean);
  return {
    reply: { ...reply, ...(note.length > 0 && { note: note.join(' ') }) },
    write() {
      // What an earlier, refused discard stored is out of date: to apply it would revert later work.
      if (!losses) store.records.delete(lastKey(id));
      return remove();
    },
  };
}

const STILL_STORED =
  'Until the task is deleted, its diff stays readable, and apply_agent_task with force: true can bring what the diff shows.';

async function storeWork(
  store: Store,
  { copy, workspace, params }: DiscardRequest,
  signal: AbortSignal,
): Promise<Losses> {
  if (!workspace) {
    throw new ServerFsError(
      'SNAPSHOT_UNAVAILABLE',
      'the folder that was copied is no longer served',
    );
  }
  const work = await readWork(store, copy, workspace, signal);
  const { changes, uncovered: known } = await store.changesOf(work);
  const uncovered = await withUnlistedChanges(store.objects, workspace.root, work, known, signal);
  await store.objects.flush([
    ...changes.flatMap(({ after }) => after?.hash ?? []),
    work.after.tree,
  ]);
  await keepWork(store, lastKey(copy.copy_id), workspace.root, work);

  const isShown = mayShow(workspace, params.filters);
  const name = (items: readonly { path: string }[]): string =>
    nameSome(
      items.map(({ path }) => path),
      isShown,
    );
  const gained = uncovered.filter(
    ({ after, reason }) => after && !['repository', 'special'].includes(reason),
  );
  const built = gained.filter(isBuildOutput);
  const unstored = [
    ...gained.filter((item) => !isBuildOutput(item)),
    ...changes.filter(({ after }) => after && !after.hash),
  ];
  const strays = nameStrays(workspace, copy, isShown);
  const hasBranches = await hasWorkInBranches(workspace, copy, uncovered, signal);
  const hasCommits = uncovered.some(({ reason }) => reason === 'repository');
  return {
    work: [
      ...(unstored.length > 0 ? [`${name(unstored)}, which no snapshot can hold`] : []),
      ...(strays ? [`${strays}, written outside the workdir`] : []),
      ...(hasBranches ? ['work in a stash or on a branch that is not checked out'] : []),
    ],
    others: [
      ...(built.length > 0 ? [`${name(built)}, taken for build output`] : []),
      ...(hasCommits ? ['any commits, branches or staged changes that were made in the copy'] : []),
    ],
  };
}

const refusal = (cause: string): ServerFsError =>
  new ServerFsError(
    'DISCARD_WOULD_LOSE_WORK',
    `the copy was not removed, as ${cause}. If the user does not need that, pass force: true.`,
  );
