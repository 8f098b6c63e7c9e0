import { z } from 'zod';
import type { History } from '../../../history/history.js';
import type { Write } from '../../../history/record-write.js';
import { type ToolContext } from '../../tool.js';
import type { Target } from './check-target.js';

type Operations = typeof import('../../../history/operations.js');
type Recorded = { change_id: string | null; note?: string };

/** The fields that every write adds to its result. */
export const recorded = {
  change_id: z.string().nullable(),
  note: z.string().optional(),
};

/** Runs `work` under the workdir's lease, as one change in the history. */
export async function writeRecorded<Result>(
  context: ToolContext,
  { files, workdir }: Omit<Target, 'path'>,
  write: Write,
  work: () => Promise<Result>,
): Promise<[Result, Recorded]> {
  const { history, recordWrite } = await openHistory(context);
  const { result, ...change } = await files.withSharedLease(context.stateDir, workdir, () =>
    recordWrite(history, workdir, write, work),
  );
  return [result, change];
}

/**
 * Runs a tool that changes one entry and nothing below it. `work` is given the entry's path on disk,
 * and gives the tool's own fields of the result.
 */
export async function writeOnePath<Facts>(
  context: ToolContext,
  { files, workdir, path: asked }: Target,
  { label, isNew = false }: { readonly label: string; readonly isNew?: boolean },
  work: (path: string) => Promise<Facts>,
): Promise<{ result: { workdir: string; path: string } & Facts & Recorded }> {
  const path = await (isNew ? files.locateNew : files.locate)(workdir, asked);
  const write = { label, isShallow: true, paths: [path] };
  const [facts, change] = await writeRecorded(context, { files, workdir }, write, () => work(path));
  return { result: { workdir: workdir.alias, path, ...facts, ...change } };
}

type OpenHistory = Operations & { history: History };

const opened = new WeakMap<ToolContext['history'], Promise<OpenHistory>>();

export function openHistory({ history: settings, log }: ToolContext): Promise<OpenHistory> {
  const opening =
    opened.get(settings) ??
    import('../../../history/operations.js').then((operations) => ({
      ...operations,
      history: new operations.History(settings, log),
    }));
  opened.set(settings, opening);
  return opening;
}
