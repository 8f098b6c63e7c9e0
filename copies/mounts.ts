// What a task in a private copy sees in place of its workdir.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { ServerFsError } from '../contract/errors.js';
import type { FilterRules } from '../contract/filters.js';
import { findGitFolders } from '../files/ignore/git-folders.js';
import { assertTreeMayMove } from '../files/write/move.js';
import { mayShow } from '../history/visibility.js';
import { isInside } from '../leases/is-inside.js';
import type { Workspace } from '../leases/workspace.js';
import { type Mount, readOnly, writable } from '../linux/bubblewrap.js';
import { toSystemPath } from '../linux/names.js';
import { hasNoLink } from '../linux/real-path.js';
import type { CopyRow, Loan } from '../persistence/copies.js';
import { BORROWED, belongsTo } from './fill/copy-repository.js';
import { lentFrom } from './loans.js';
import { lentDir, realRoot } from './places.js';
import type { CopyServices } from './services.js';

/**
 * The path at which a task sees the copy's root. The sessions and installed scripts in a copy of
 * format 5 know only the copy's own path, so it stays there.
 */
export const seenAt = ({ root, workdir }: Workspace, copy: CopyRow): string =>
  copy.layout_json === null && copy.state !== 'preparing' ? root : workdir.root;

export interface Surroundings {
  readonly hasOverlays: boolean;
  /** Only the workdir is in a sandbox. Without one, so is the repository around the workdir. */
  readonly isConfined: boolean;
  /** Those of the submitting server. */
  readonly filters: FilterRules | undefined;
}

export async function mountsOf(
  services: CopyServices,
  workspace: Workspace,
  copy: CopyRow,
  around: Surroundings,
): Promise<Mount[]> {
  const { workdir } = workspace;
  const root = realRoot(services.settings.stateDir, copy);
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
    if (at === undefined || !hasNoLink(join(own, BORROWED))) return [];
    return [
      ...(isOuter ? [writable(at, own)] : []),
      ...(hasNoLink(objects) ? [readOnly(join(at, BORROWED), objects)] : []),
    ];
  });
  const loans = await Promise.all(
    layout.loans.map((loan) => mountLoan(services, { ...workspace, root }, copy, loan, around)),
  );
  const at = join(workdir.root, scope);
  if (!hasNoLink(at) || !hasNoLink(join(root, scope))) {
    throw new ServerFsError(
      'WORKDIR_PATH_NOT_FOUND',
      'the folder that was copied has been moved or deleted. Put it back first.',
    );
  }
  const rest = scope === '' ? [] : [readOnly(workdir.root)];
  return [...rest, writable(at, join(root, scope)), ...repositories, ...loans.flat()];
}

async function mountLoan(
  services: CopyServices,
  { root, workdir }: Workspace,
  copy: CopyRow,
  loan: Loan,
  { hasOverlays, filters }: Surroundings,
): Promise<Mount[]> {
  const { path, kind, isReadOnly, identity } = loan;
  const from = lentFrom(services, copy, loan);
  const [at, lower] = [join(workdir.root, path), join(workdir.root, from)];
  if (!hasNoLink(lower) || !hasNoLink(join(root, path))) return [];
  // Masks go by the new path, which the deny list may treat differently.
  for (const rules of from === path ? [] : [workdir.filters, filters ?? workdir.filters]) {
    const move = { from, to: path, maxEntries: Infinity };
    const check = assertTreeMayMove({ ...workdir, filters: rules }, move);
    if (await check.catch(() => true)) return [];
  }
  if (isReadOnly || !hasOverlays) return [readOnly(at, lower)];
  const spare = join(lentDir(services.settings.stateDir, copy.copy_id), identity);
  const upper = kind === 'data' ? join(root, path) : join(spare, 'upper');
  const work = join(spare, 'work');
  for (const folder of [upper, work]) mkdirSync(toSystemPath(folder), { recursive: true });
  return [{ type: 'overlay', at, lower, upper, work }];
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
    .filter(hasNoLink);
}
