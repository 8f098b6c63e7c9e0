import { unlessUnreadable } from '../../files/ignore/bytes.js';
import { IgnoreRules } from '../../files/ignore/rules.js';
import { isWithin, nameOf } from '../../files/path.js';
import { type Directory, type Entry, statusOf } from '../../files/walk.js';
import { isCacheFolder } from '../../history/capture/scan.js';
import type { Workspace } from '../../leases/workspace.js';
import { isDraftName } from '../../linux/write-whole.js';
import type { Layout, Loan, NewCopy } from '../../persistence/copies.js';
import { createMeter } from '../disk-use.js';
import type { CopyServices } from '../services.js';
import { copyRepositories } from './copy-repository.js';
import { copyTree, type Treatment } from './copy-tree.js';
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
  /** The hash of each file that is in the history already. */
  readonly stored: Map<string, string>;
  readonly unreadable: string[];
}

/** How a folder's entries are judged: one by one, or not at all in an ignored one that is copied. */
type Within = IgnoreRules | 'data' | 'cache';

/** Fills a new copy with the workdir's files as they are now. Call it inside `history.use`. */
export async function fillCopy(
  services: CopyServices,
  { copy, workspace, taskPath, hasOverlays }: FillOrder,
  signal: AbortSignal,
): Promise<Filled> {
  const { workdir, root } = workspace;
  const { scope } = copy;
  const lender = new Lender(workdir.root, hasOverlays, services.settings.maxCopiesBytes, signal);
  const meter = createMeter(services, copy.copy_id);
  const [loans, tops, unreadable]: [Loan[], string[], string[]] = [[], [], []];
  const stored = new Map<string, string>();
  const copiedWhole = new Map<string, 'data' | 'cache'>();

  function choose(entry: Entry, directory: Directory<Within>): Treatment | Promise<Treatment> {
    const { name, path, type } = entry;
    const { state: rules } = directory;
    if (isDraftName(name) || workdir.reservedPaths.includes(path)) return 'leave';
    if (name === '.git' && rules !== 'cache') {
      if (isWithin(directory.path, scope)) tops.push(directory.path);
      return 'leave';
    }
    // Above the copied folder, only the way to it and the ignore rules that reach it are wanted.
    if (!isWithin(path, scope))
      return isWithin(scope, path) || name === '.gitignore' ? 'copy' : 'leave';
    if (typeof rules === 'string' || !rules.ignores(name, type === 'directory')) return 'copy';
    if ([taskPath, ...workdir.reservedPaths].some((inner) => isWithin(inner, path))) return 'copy';
    if (type === 'directory') return chooseForFolder(entry, directory);
    if (lender.chooseBySize(statusOf(entry, directory)?.size ?? 0) === 'copy') return 'copy';
    loans.push({ path, kind: 'readOnly' });
    return 'hollow';
  }

  async function chooseForFolder(
    { name, path }: Entry,
    { handle }: Directory<Within>,
  ): Promise<Treatment> {
    const folder = unlessUnreadable(() => handle.openReadableBeneath(name));
    if (!folder) return 'copy';
    folder.close();
    const kind = isCacheFolder(handle, name) ? 'cache' : 'data';
    const choice = await lender.chooseForFolder(path);
    if (choice === 'copy') copiedWhole.set(path, kind);
    else loans.push({ path, kind: choice === 'overlay' ? kind : 'readOnly' });
    return choice === 'copy' ? 'copy' : 'hollow';
  }

  await copyTree<Within>({
    from: workdir.root,
    to: root,
    signal,
    choose,
    enter({ path, names }, parent) {
      if (typeof parent === 'string') return parent;
      const rules = parent
        ? (copiedWhole.get(path) ?? parent.enter(nameOf(path), names))
        : IgnoreRules.ofServedFolder(workdir.root);
      return typeof rules !== 'string' && isWithin(taskPath, path) ? rules.admitted() : rules;
    },
    spend: meter.add,
    onContent(path, bytes, { state }) {
      if (state !== 'cache') stored.set(path, services.history.objects.put(bytes));
    },
    onUnreadable: (path) => unreadable.push(path),
  });
  meter.store();
  const repositories = await copyRepositories(workspace, copy, tops, signal);
  return { layout: { loans, repositories }, stored, unreadable };
}
