import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { FilterRules } from '../../contract/filters.js';
import { copyDir } from '../../leases/copy-workspace.js';
import { isInside } from '../../leases/is-inside.js';
import type { Workspace } from '../../leases/workspace.js';
import type { NewCopy } from '../../persistence/copies.js';
import { nameSome } from '../snapshots/reply.js';
import { captureBefore } from '../snapshots/task-snapshots.js';
import { mayShow } from '../snapshots/visibility.js';
import { addWarning } from '../tasks/warnings.js';
import { originKey } from './applies.js';
import { FileCopier } from './copy-files.js';
import { copyRepository, skipAllBut } from './copy-repository.js';
import { assertRoom } from './disk-use.js';
import { readIncludeList } from './include-list.js';
import { repositoryAround } from './plan-copy.js';
import type { CopyServices } from './services.js';

export interface CopyRequest {
  readonly copy: NewCopy;
  /** The copy's own. */
  readonly workspace: Workspace;
  readonly taskPath: string;
  /** The submitting server's, since the task's view names what the copy lacks. */
  readonly filters: FilterRules | undefined;
}

/** The use is checked against the limit, and stored for other copies to see, at this interval. */
const CHECK_EVERY_BYTES = 2 ** 24;
const BLOCK_BYTES = 4096;

/**
 * Fills a new copy with the workdir's files as they are now, gives it its own repositories, and
 * takes a snapshot. With no set-up command to follow, that is the first snapshot of its task.
 * Gives the paths that it left out.
 */
export function makeCopy(
  services: CopyServices,
  request: CopyRequest,
  signal: AbortSignal,
): Promise<string[]> {
  const { store } = services.snapshots;
  const { copy, workspace, taskPath } = request;
  return store.use(async () => {
    store.prepare();
    const { stored, lacking } = await fillCopy(services, request, signal);
    const key = workspace.workdir.setUpCommand ? originKey(copy.copy_id) : copy.copy_id;
    await captureBefore(store, workspace, key, signal, { taskPath, stored });
    return lacking;
  });
}

/** Stores the names of what a copy lacks, for its task's view. Those nearest the top come first. */
export function noteLacks(
  { store }: CopyServices,
  { copy, workspace, filters }: CopyRequest,
  paths: readonly string[],
): void {
  const atDepth: string[][] = [];
  for (const path of paths) (atDepth[path.split('/').length] ??= []).push(path);
  const lacks = nameSome(atDepth.flat(), mayShow(workspace.workdir, filters));
  store.copies.update(copy.copy_id, { lacks });
}

async function fillCopy(
  services: CopyServices,
  request: CopyRequest,
  signal: AbortSignal,
): Promise<FileCopier> {
  const { copy, workspace, taskPath, filters } = request;
  const { store, snapshots, settings } = services;
  const { copy_id: id, scope } = copy;
  const { workdir, root } = workspace;
  let [counted, uncounted] = [0, 0];
  function storeSize(): void {
    assertRoom(services, id, counted + uncounted);
    [counted, uncounted] = [counted + uncounted, 0];
    store.copies.update(id, { sizeBytes: counted });
  }

  mkdirSync(root, { recursive: true });
  const copier = new FileCopier({
    from: workdir,
    to: root,
    scope,
    taskPath,
    signal,
    included: readIncludeList(join(workdir.root, scope)),
    store: snapshots.store,
    spend(bytes) {
      uncounted += Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
      if (uncounted >= CHECK_EVERY_BYTES) storeSize();
    },
  });
  await copier.run();
  storeSize();

  const lacking = copier.lacking;
  for (const path of copier.repositories) {
    const isCopied = await copyRepository(join(workdir.root, path), join(root, path), signal);
    if (!isCopied) lacking.push(join(path, '.git'));
  }
  const top = repositoryAround(join(workdir.root, scope));
  if (top !== undefined && !isInside(top, workdir.root)) {
    const ownTop = join(copyDir(settings.stateDir, id), workdir.alias);
    await copyOuterRepository(top, ownTop, relative(top, workdir.root), signal);
  }
  const isShown = mayShow(workdir, filters);
  if (lacking.length > 0) noteLacks(services, request, lacking);
  if (copier.pythonEnvironments.length > 0) {
    const message = `The copy has a Python environment (${nameSome(copier.pythonEnvironments, isShown)}), whose scripts and editable installs still lead to the original. Tests run through it may test the original's code. A set-up command that makes a new one avoids this.`;
    addWarning(store, id, { code: 'copied_environment', message });
  }
  if (copier.brokenLinks.length > 0) {
    const message = `These links lead outside the folder that was copied, so they are broken in the copy: ${nameSome(copier.brokenLinks, isShown)}. Leave out isolated if the task needs them.`;
    addWarning(store, id, { code: 'broken_links', message });
  }
  return copier;
}

/** For a workdir that is only `part` of a repository. */
async function copyOuterRepository(
  from: string,
  to: string,
  part: string,
  signal: AbortSignal,
): Promise<void> {
  if (!(await copyRepository(from, to, signal))) return;
  await skipAllBut(to, part, signal);
  for (let above = part; above !== '.'; ) {
    above = dirname(above);
    const rules = join(above, '.gitignore');
    if (existsSync(join(from, rules))) copyFileSync(join(from, rules), join(to, rules));
  }
}
