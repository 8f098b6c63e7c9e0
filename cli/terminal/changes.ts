// Diffs and undos as `serverfs tasks` and `serverfs changes` both print them.
import type { ChangeDiff, ChangeSummary, UndoRequest } from '../../contract/changes.js';
import { harmlessLine, harmlessText } from '../../wire/harmless.js';
import type { Output } from './output.js';

export interface UndoFlags {
  readonly dryRun?: boolean;
  readonly force?: boolean;
  readonly redo?: boolean;
  readonly path?: string[];
  readonly includeIgnored?: boolean;
}

export const undoRequestOf = (flags: UndoFlags): UndoRequest => ({
  dry_run: flags.dryRun ?? false,
  force: flags.force,
  redo: flags.redo,
  paths: flags.path,
  include_ignored: flags.includeIgnored,
});

export async function printDiff(
  pageAt: (offset: number) => Promise<ChangeDiff>,
  output: Output,
): Promise<void> {
  const first = await pageAt(0);
  let { diff, next_offset: offset } = first;
  while (offset !== null) {
    const page = await pageAt(offset);
    diff += page.diff;
    offset = page.next_offset;
  }
  const text = [harmlessText(diff), describeChanges('Changed', first)].filter(Boolean);
  output.print({ ...first, diff, next_offset: null }, text.join('\n'));
}

export function printUndo(reply: ChangeSummary, { redo, dryRun }: UndoFlags, output: Output): void {
  const [real, dry] = redo ? ['Redone', 'Would be redone'] : ['Undone', 'Would be undone'];
  output.print(reply, describeChanges(dryRun ? dry : real, reply));
}

export function describeChanges(heading: string, changes: ChangeSummary): string {
  const { files, files_truncated, hidden_files, not_covered, note } = changes;
  const listed = [
    ...files.map(({ change, path }) => `  ${change.padEnd(9)}${path}`),
    ...(files_truncated ? ['  and more'] : []),
    ...(hidden_files ? [`  and hidden files: ${hidden_files}`] : []),
  ];
  const title = listed.length > 0 ? `${heading}:` : `${heading}: nothing.`;
  const advice = [...not_covered, ...(note ? [note] : [])].map(withFlags);
  return [title, ...listed, ...advice].map(harmlessLine).join('\n');
}

/** The Bridge words its advice for a chat, whose `include_ignored: true` is a flag here. */
const withFlags = (advice: string): string =>
  advice.replaceAll(
    /\b(redo|force|include_ignored): true\b/g,
    (_, name: string) => `--${name.replace('_', '-')}`,
  );
