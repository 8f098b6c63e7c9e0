// Shows, applies, drops and takes back the work of a task.

import type { CopiesUse } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import { inMib } from '../../contract/limits.js';
import { harmlessText } from '../../wire/harmless.js';
import { describeChanges, printDiff, printUndo, undoRequestOf } from '../terminal/changes.js';
import type { TaskCall } from './task-call.js';

export const showDiff = ({ bridge, task_id, output }: TaskCall): Promise<void> =>
  printDiff((offset) => bridge.call('task.diff', { task_id, offset }), output);

export async function applyTask({ bridge, task_id, flags, output }: TaskCall): Promise<void> {
  const { dryRun, force, useTask = [], useWorkdir = [] } = flags;
  const resolutions = [
    ...useTask.map((path) => ({ path, use: 'task' as const })),
    ...useWorkdir.map((path) => ({ path, use: 'workdir' as const })),
  ];
  const reply = await bridge
    .call('task.apply', { task_id, dry_run: dryRun, force, resolutions })
    .catch(showConflict);
  output.print(reply, describeChanges(dryRun ? 'Would be applied' : 'Applied', reply));
}

/** An error is printed on one line, where the lines of a conflict could not be read. */
function showConflict(error: unknown): never {
  if (!(error instanceof ServerFsError) || error.code !== 'APPLY_CONFLICT') throw error;
  const [first = '', ...details] = error.message.split('\n');
  if (details.length > 0) process.stderr.write(`${harmlessText(details.join('\n'))}\n`);
  throw new ServerFsError(error.code, first);
}

export async function undoTask({ bridge, task_id, flags, output }: TaskCall): Promise<void> {
  printUndo(await bridge.call('task.undo', { task_id, ...undoRequestOf(flags) }), flags, output);
}

export async function discardTask({ bridge, task_id, flags, output }: TaskCall): Promise<void> {
  const reply = await bridge.call('task.discard', { task_id, force: flags.force });
  const freed = `The copy is discarded, which frees ${inMib(reply.freed_bytes)}.`;
  output.print(reply, [freed, reply.note].filter(Boolean).join(' '));
}

export const describeCopiesUse = ({ count, size_bytes, limit_bytes }: CopiesUse): string =>
  `Private copies: ${count}, taking ${inMib(size_bytes)} of ${inMib(limit_bytes)}.`;
