import { relative, resolve } from 'node:path';
import type { ListedChange } from '../../contract/changes.js';
import type { History } from '../../history/history.js';
import { listChanges, mergeLists } from '../../history/list.js';
import type { Change } from '../../history/store/changes.js';
import { isInside } from '../../leases/is-inside.js';
import { realLocation } from '../../settings/paths.js';
import type { Folder } from '../../settings/settings.js';
import { table } from '../terminal/layout.js';
import type { Output } from '../terminal/output.js';

/** The owner at the terminal may see every path. */
export const folderOf = ({ alias, root }: Change): Folder => ({
  alias,
  root,
  filters: { allow_hidden: true, default_deny: false, extra_deny_globs: [] },
  reservedPaths: [],
});

export async function printChanges(
  history: History,
  all: readonly Change[],
  typed: string | undefined,
  limit: number,
  output: Output,
): Promise<void> {
  // The end of the path may have been deleted, which is a common reason to ask about it.
  const wanted = realLocation(resolve(typed ?? '/'));
  const folders = [...new Map(all.map((change) => [change.root, folderOf(change)])).values()];
  const lists = [];
  for (const folder of folders) {
    const path = isInside(folder.root, wanted) ? '' : relative(folder.root, wanted);
    if (path !== '' && !isInside(wanted, folder.root)) continue;
    lists.push(await listChanges(history, folder, { workdir: folder.alias, path, limit }));
  }
  const aliases = new Map(all.map(({ id, alias }) => [id, alias]));
  const changes = mergeLists(lists, limit).changes.map((change) => ({
    ...change,
    workdir: aliases.get(change.change_id) ?? '',
  }));
  const rows = changes.map((change) => [
    change.change_id,
    `${change.made_at.slice(0, 19)}Z`,
    change.workdir,
    change.made_by,
    [change.state, change.kept && 'kept'].filter(Boolean).join(', '),
    describeFiles(change),
  ]);
  const header = ['ID', 'TIME', 'WORKDIR', 'MADE BY', 'STATE', 'FILES'];
  output.print({ changes }, rows.length > 0 ? table([header, ...rows]) : 'No changes.');
}

const MAX_NAMED = 3;

function describeFiles({ files, files_truncated }: ListedChange): string {
  const named = files
    .slice(0, MAX_NAMED)
    .map(({ path }) => path)
    .join(', ');
  return files_truncated || files.length > MAX_NAMED ? `${named} and more` : named;
}
