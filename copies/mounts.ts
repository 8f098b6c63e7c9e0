// What a task in a private copy sees in place of its workdir.
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { ServerFsError } from '../contract/errors.js';
import { unlessUnreadable } from '../files/ignore/bytes.js';
import { findGitFolders } from '../files/ignore/git-folders.js';
import { mayShow } from '../history/visibility.js';
import { copyDir } from '../leases/copy-workspace.js';
import { isInside } from '../leases/is-inside.js';
import type { Workspace } from '../leases/workspace.js';
import { type Mount, readOnly, writable } from '../linux/bubblewrap.js';
import { spellPath, toSystemPath } from '../linux/names.js';
import type { CopyRow, Loan } from '../persistence/copies.js';
import { BORROWED, belongsTo } from './fill/copy-repository.js';

/** Holds what overlays write that is no part of the work. No alias starts with a dot. */
export const lentDir = (stateDir: string, id: string): string =>
  join(copyDir(stateDir, id), '.lent');

/**
 * The path at which a task sees the copy's root. The sessions and installed scripts in a copy of
 * format 5 know only the copy's own path, so it stays there.
 */
export const seenAt = ({ root, workdir }: Workspace, copy: CopyRow): string =>
  copy.layout_json === null && copy.state !== 'preparing' ? root : workdir.root;

export interface Surroundings {
  readonly stateDir: string;
  readonly hasOverlays: boolean;
  /** Only the workdir is in a sandbox. Without one, so is the repository around the workdir. */
  readonly isConfined: boolean;
}

export function mountsOf(workspace: Workspace, copy: CopyRow, around: Surroundings): Mount[] {
  const { workdir } = workspace;
  const root = realRoot(around.stateDir, copy);
  const { scope, layout_json: layout } = copy;
  if (!layout) {
    const original = findGitFolders(join(workdir.root, scope));
    const lent =
      original && isInside(original.workTree, workdir.root) && belongsTo(workdir.root, original)
        ? [original.commonDir]
        : [];
    return [writable(workspace.root, root), ...lent.map((each) => readOnly(join(each, 'objects')))];
  }

  const repositories = layout.repositories.flatMap(({ path, objects }) => {
    const own = join(root, path, '.git');
    const isOuter = !isInside(own, root);
    if (isOuter && around.isConfined) return [];
    const at = isOuter ? findGitFolders(workdir.root)?.gitDir : join(workdir.root, path, '.git');
    if (at === undefined || !isReal(join(own, BORROWED))) return [];
    return [
      ...(isOuter ? [writable(at, own)] : []),
      ...(isReal(objects) ? [readOnly(join(at, BORROWED), objects)] : []),
    ];
  });
  const loans = layout.loans.flatMap((loan, index) => {
    const isThere = [workdir.root, root].every((top) => isReal(join(top, loan.path)));
    const spare = join(lentDir(around.stateDir, copy.copy_id), String(index));
    return isThere ? [mountOfLoan({ ...workspace, root }, loan, spare, around)] : [];
  });
  const at = join(workdir.root, scope);
  if (!isReal(at) || !isReal(join(root, scope))) {
    throw new ServerFsError(
      'WORKDIR_PATH_NOT_FOUND',
      'the folder that was copied has been moved or deleted. Put it back first.',
    );
  }
  const rest = scope === '' ? [] : [readOnly(workdir.root)];
  return [...rest, writable(at, join(root, scope)), ...repositories, ...loans];
}

function mountOfLoan(
  { root, workdir }: Workspace,
  { path, kind }: Loan,
  spare: string,
  { hasOverlays }: Surroundings,
): Mount {
  const at = join(workdir.root, path);
  if (kind === 'readOnly' || !hasOverlays) return readOnly(at);
  const [upper, work] = [
    kind === 'data' ? join(root, path) : join(spare, 'upper'),
    join(spare, 'work'),
  ];
  for (const folder of [upper, work]) mkdirSync(toSystemPath(folder), { recursive: true });
  return { type: 'overlay', at, lower: at, upper, work };
}

/** The object folders that git may read for a chat: none from outside the workdir, or from a hidden folder. */
export function lendersOf(stateDir: string, copy: CopyRow, original: Workspace): string[] {
  const { layout_json: layout, scope } = copy;
  const repositories = layout?.repositories ?? [
    { path: scope, objects: join(original.root, scope, '.git/objects') },
  ];
  return repositories
    .filter(({ path, objects }) => isInside(objects, original.root) && mayShow(original)(path))
    .flatMap(({ path, objects }) => [
      objects,
      join(realRoot(stateDir, copy), path, '.git', BORROWED),
    ])
    .filter(isReal);
}

/** For `isReal`, since the state folder may lie behind a link of the user's own. */
export const realRoot = (stateDir: string, { copy_id, root_path }: CopyRow): string =>
  join(copyDir(realpathSync.native(stateDir), copy_id), root_path);

/** A task may have put a link on the way, and a mount would follow it out of the sandbox. */
export const isReal = (path: string): boolean =>
  unlessUnreadable(() => spellPath(realpathSync.native(toSystemPath(path), 'buffer'))) === path;
