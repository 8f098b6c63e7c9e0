import { chmodSync, statSync } from 'node:fs';
import { IgnoreRules } from '../../files/ignore/rules.js';
import { isWithin, joinPath, nameOf } from '../../files/path.js';
import type { Directory, Entry } from '../../files/walk.js';
import { isCacheFolder } from '../../history/capture/scan.js';
import type { Snapshot } from '../../history/tree.js';
import { OWNER_RIGHTS } from '../../history/write/plan.js';
import type { Workspace } from '../../leases/workspace.js';
import { isDraftName } from '../../linux/write-whole.js';
import type { Layout, NewCopy } from '../../persistence/copies.js';
import { createMeter } from '../disk-use.js';
import { noteLoans } from '../loans.js';
import { makeRoot } from '../places.js';
import type { CopyServices } from '../services.js';
import { copyOuterRepository, copyRepositoryAt } from './copy-repository.js';
import { copyTree, type Treatment } from './copy-tree.js';
import { FirstSnapshot, type Listing } from './first-snapshot.js';
import { Lender } from './lend.js';

export interface FillOrder {
  readonly copy: NewCopy;
  /** The copy's own. */
  readonly workspace: Workspace;
  /** The first task's folder, which is copied even if git ignores it. */
  readonly taskPath: string;
  readonly hasOverlays: boolean;
}

export interface Filled {
  readonly layout: Layout;
  readonly snapshot: Snapshot;
  readonly unreadable: string[];
}

/** In a cache a folder has no state, since all of it is copied and none of it is stored. */
interface Place {
  readonly rules: IgnoreRules;
  /** It lies in an ignored folder that is small enough to copy. */
  readonly isCopiedWhole: boolean;
  readonly listing: Listing;
}

/** Fills a new copy with the workdir's files as they are now. Call it inside `history.use`. */
export async function fillCopy(
  services: CopyServices,
  { copy, workspace, taskPath, hasOverlays }: FillOrder,
  signal: AbortSignal,
): Promise<Filled> {
  const { history, settings } = services;
  const { workdir, root } = workspace;
  const { scope } = copy;
  const lender = new Lender(hasOverlays, settings.maxCopiesBytes, signal);
  const meter = createMeter(services, copy.copy_id);
  const repositories = await copyOuterRepository(workspace, scope, signal);
  const unreadable: string[] = [];
  makeRoot(root);
  const snapshot = new FirstSnapshot(history, workspace);

  /** A mount would hide the task's own folder, or show a reserved path. */
  const mayLend = (path: string): boolean =>
    ![taskPath, ...workdir.reservedPaths].some((inner) => isWithin(inner, path));

  function enter(path: string, names: string[] | undefined, parent?: Place): Place | undefined {
    const own = parent?.listing.get(nameOf(path));
    if (path !== '' && (!own || own.skipped)) return undefined;
    const rules =
      parent?.rules.enter(nameOf(path), names) ?? IgnoreRules.ofServedFolder(workdir.root);
    return {
      rules: isWithin(taskPath, path) ? rules.admitted() : rules,
      isCopiedWhole: Boolean(parent?.isCopiedWhole || (own?.isIgnored && mayLend(path))),
      listing: new Map(),
    };
  }

  function choose(
    entry: Entry,
    directory: Directory<Place | undefined>,
  ): Treatment | Promise<Treatment> {
    const { name, path, type } = entry;
    const { state: place, handle } = directory;
    if (isDraftName(name) || workdir.reservedPaths.includes(path)) return 'leave';
    if (!place) return 'copy';
    // Above the copied folder, only the way to it and the ignore rules that reach it are wanted.
    if (!isWithin(path, scope))
      return isWithin(scope, path) || name === '.gitignore' ? 'copy' : 'leave';
    if (name === '.git') return copyRepository(directory.path, place.listing);
    if (!place.rules.ignores(name, type === 'directory')) return 'copy';
    const isCache = type === 'directory' && mayLend(path) && isCacheFolder(handle, name);
    place.listing.set(name, { isIgnored: true, skipped: isCache ? 'cache' : undefined });
    if (place.isCopiedWhole || !mayLend(path)) return 'copy';
    return lender.choose(entry, directory, isCache ? 'cache' : 'data');
  }

  async function copyRepository(top: string, listing: Listing): Promise<'leave'> {
    const repository = await copyRepositoryAt(workspace, top, signal);
    if (repository) {
      repositories.push(repository);
      listing.set('.git', { hash: await snapshot.hashOfFolder(joinPath(top, '.git'), signal) });
    }
    return 'leave';
  }

  try {
    await copyTree<Place | undefined>({
      from: workdir.root,
      to: root,
      signal,
      enter: ({ path, names }, parent) => enter(path, names, parent),
      choose,
      spend: meter.add,
      onEntry: (entry, place, content) => place && snapshot.add(entry, place.listing, content),
      onWritten: (path, place, parent) =>
        place && snapshot.store(path, place.listing, parent?.listing),
      onUnreadable: (path) => unreadable.push(path),
    });
    meter.store();
    chmodSync(root, statSync(workdir.root).mode | OWNER_RIGHTS);
    const layout = { loans: noteLoans(root, lender.loans), repositories };
    return { layout, snapshot: await snapshot.finish(), unreadable };
  } finally {
    snapshot.close();
  }
}
