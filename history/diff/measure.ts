// A task's diff as a few figures, and as one value to compare.
import type { ChangedFiles } from '../../contract/tasks.js';
import type { Folder } from '../../settings/settings.js';
import { capture } from '../capture/capture.js';
import type { History } from '../history.js';
import { listFiles } from '../summary.js';
import { compare, type Snapshot, type Step } from '../tree.js';
import { undoableIn, workIn } from '../undo/rules.js';
import type { PathTest } from '../visibility.js';
import { patchOf } from './patch.js';

const MAX_NAMED_BYTES = 8192;
/** A task's ending waits for the count, so the lines of a larger change are not counted. */
const MAX_COUNTED = { files: 200, bytes: 2 ** 22 };

/** `undefined` unless the task has both of its snapshots. */
export async function measureTask(
  history: History,
  id: string,
  isShown: PathTest,
): Promise<ChangedFiles | undefined> {
  const { before, after } = history.changes.get(id) ?? {};
  if (!before || !after) return undefined;
  return history.use(async () => {
    const steps = await workBetween(history, before, after);
    const { files, hidden_files = 0 } = listFiles(steps, isShown, Infinity);
    const shown = steps.filter(({ path }) => isShown(path));
    return {
      diff_size: { files: files.length + hidden_files, ...(await countLines(history, shown)) },
      changed_files: listFiles(shown, isShown, MAX_NAMED_BYTES).files.map(({ path }) => path),
    };
  });
}

/** Equal at two moments of a running task if its diff would be. Throws if it has no diff. */
export const describeWorkSoFar = (
  history: History,
  folder: Folder,
  id: string,
  signal: AbortSignal,
): Promise<string> =>
  history.use(async () => {
    const since = history.changes.get(id)?.before;
    if (!since) throw new Error('the task has no snapshot');
    const now = await capture(history, folder, { since, signal });
    const steps = await workBetween(history, since, now);
    const files = steps.filter(({ after }) => after?.kind !== 'directory');
    return JSON.stringify(files.map(({ path, after }) => [path, after?.mode, after?.hash]));
  });

async function workBetween({ objects }: History, before: Snapshot, after: Snapshot) {
  const rules = { isOfTask: true };
  return workIn(undoableIn(await compare(objects, before.tree, after.tree), rules), rules);
}

async function countLines({ objects }: History, steps: readonly Step[]) {
  const sides = steps.flatMap(({ before, after }) => [before, after]);
  const bytes = sides.reduce((sum, entry) => sum + (entry?.size ?? 0), 0);
  if (steps.length > MAX_COUNTED.files || bytes > MAX_COUNTED.bytes) return undefined;
  const lines = { insertions: 0, deletions: 0 };
  for (const step of steps) {
    const [, ...hunks] = (await patchOf(objects, step)).split('\n@@');
    for (const [mark] of hunks.flatMap((hunk) => hunk.split('\n'))) {
      if (mark === '+') lines.insertions += 1;
      if (mark === '-') lines.deletions += 1;
    }
  }
  return lines;
}
