import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { FilterRules } from '../../contract/filters.js';
import { copyDir } from '../../leases/copy-workspace.js';
import { isInside } from '../../leases/is-inside.js';
import type { Workspace } from '../../leases/workspace.js';
import { readFileClock } from '../../linux/file-clock.js';
import type { NewCopy } from '../../persistence/copies.js';
import { nameSome } from '../snapshots/reply.js';
import { mayShow } from '../snapshots/visibility.js';
import { addWarning } from '../tasks/warnings.js';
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

/** Fills a new copy with the workdir's files as they are now, and gives it its own repositories. */
export async function makeCopy(
  services: CopyServices,
  { copy, workspace, taskPath, filters }: CopyRequest,
  signal: AbortSignal,
): Promise<void> {
  const { store, snapshots, settings } = services;
  const { copy_id: id, scope } = copy;
  const { workdir, root } = workspace;
  let [stored, unstored] = [0, 0];
  function storeSize(): void {
    assertRoom(services, unstored);
    [stored, unstored] = [stored + unstored, 0];
    store.copies.update(id, { sizeBytes: stored });
  }

  mkdirSync(root, { recursive: true, mode: 0o700 });
  const copier = await snapshots.store.use(async () => {
    snapshots.store.prepare();
    const files = new FileCopier({
      from: workdir,
      to: root,
      scope,
      taskPath,
      signal,
      included: readIncludeList(join(workdir.root, scope)),
      store: snapshots.store,
      spend(bytes) {
        unstored += Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
        if (unstored >= CHECK_EVERY_BYTES) storeSize();
      },
    });
    const tree = await files.run();
    snapshots.store.objects.endBatch();
    // Once the clock has moved on, any write to a file is sure to change its status.
    const startedAt = await readFileClock(copyDir(settings.stateDir, id));
    snapshots.store.adoptBaseline(workspace, { snapshot: { tree, startedAt }, trees: files.trees });
    return files;
  });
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
  if (lacking.length > 0) store.copies.update(id, { lacks: nameSome(lacking, isShown) });
  if (copier.pythonEnvironments.length > 0) {
    const message = `The copy has a Python environment (${nameSome(copier.pythonEnvironments, isShown)}), whose scripts and editable installs still lead to the original. Tests run through it may test the original's code. A set-up command that makes a new one avoids this.`;
    addWarning(store, id, { code: 'copied_environment', message });
  }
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
