import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isInside } from '../../leases/is-inside.js';
import type { Workspace } from '../../leases/workspace.js';
import type { NewCopy } from '../../persistence/copies.js';
import type { Folder } from '../../settings/settings.js';

/** Decides what a task's copy holds: its repository or, if it is in none, its own folder. */
export function planCopy(id: string, { alias, root }: Folder, taskPath: string): NewCopy {
  const top = repositoryAround(join(root, taskPath));
  if (top === undefined) return { copy_id: id, scope: taskPath, root_path: alias };
  if (isInside(top, root)) return { copy_id: id, scope: relative(root, top), root_path: alias };
  // Only the workdir's part of the repository is copied, to the same place in it.
  return { copy_id: id, scope: '', root_path: join(alias, relative(top, root)) };
}

/** The top folder of a copy, and the folder that it stands for. `workspace` is the copy's. */
export function topsOf(
  { root, workdir }: Workspace,
  { root_path }: NewCopy,
): { folder: string; of: string } {
  const up = relative(root_path, workdir.alias);
  return { folder: join(root, up), of: join(workdir.root, up) };
}

export function repositoryAround(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return folder === '/' ? undefined : repositoryAround(dirname(folder));
}
