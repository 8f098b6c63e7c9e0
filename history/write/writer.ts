import {
  fchmodSync,
  fchownSync,
  lchownSync,
  mkdirSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { pathError, writeError } from '../../files/errors.js';
import { Pacer } from '../../files/pacer.js';
import { nameOf, parentOf } from '../../files/path.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { flushAll } from '../../linux/flush.js';
import { closing } from '../../linux/handle.js';
import { renameWithoutReplacing } from '../../linux/rename.js';
import { unlessAbsent, unlessUnreadable } from '../../linux/unless.js';
import { Draft, removeAbandonedDrafts } from '../../linux/write-whole.js';
import { addAttributes, clearAttributes, copyAttributes } from '../../linux/xattr.js';
import { ancestorsOf, hasSameAttributes, isSameFile, permissionsOf } from '../tree.js';
import { type Inspected, type OpenSite, show } from './inspect.js';
import type { Creation, Plan, Removal, Reopened } from './plan.js';
import { needsOwner, OWNER_RIGHTS } from './plan.js';

/** A batch holds this many files open, and takes this much extra room and one file more. */
const BATCH_FILES = 400;
const BATCH_BYTES = 2 ** 26;
const SET_ID_BITS = 0o6000;

/**
 * Does what a plan says. A file gets its name only once its content is on disk, so a kill or a power
 * cut at any point leaves each path in a state that `planWrite` takes up again.
 */
export class Writer {
  readonly #site: OpenSite;
  readonly #signal: AbortSignal | undefined;
  readonly #pacer: Pacer;
  readonly #isRestoring: boolean;

  constructor(site: OpenSite, isRestoring: boolean, signal: AbortSignal | undefined) {
    this.#isRestoring = isRestoring;
    this.#site = site;
    this.#signal = signal;
    this.#pacer = new Pacer(signal);
  }

  async write({ steps, removals, creations, directories }: Plan): Promise<void> {
    // A directory that holds the source of a rename can go only after it.
    const aboveSources = ancestorsOf(creations.flatMap(({ source }) => source ?? []));
    const removeAll = (isAboveSource: boolean): Promise<void> => {
      const chosen = removals.filter(({ path }) => aboveSources.has(path) === isAboveSource);
      return this.#each(chosen.reverse(), (step) => this.#remove(step));
    };
    const ofKind = (...kinds: string[]): Creation[] =>
      creations.filter(({ source, after }) => kinds.includes(source ? 'rename' : after.kind));

    await this.#each(directories, (step) => this.#open(step));
    await removeAll(false);
    await this.#each(ofKind('directory', 'rename'), (step) => this.#create(step));
    await removeAll(true);
    await this.#each(ofKind('link'), (step) => this.#create(step));
    for (const batch of inBatches(ofKind('file'), ({ after }) => after.size))
      await this.#writeFiles(batch);
    await this.#each(directories.toReversed(), (step) => this.#close(step));
    await this.#flushDirectories(new Set(steps.map(({ path }) => parentOf(path))));
  }

  async #each<Item extends { readonly path: string }>(
    items: readonly Item[],
    work: (item: Item) => void | Promise<void>,
  ): Promise<void> {
    for (const item of items) {
      if (this.#pacer.due) await this.#pacer.rest();
      this.#signal?.throwIfAborted();
      try {
        await work(item);
      } catch (error) {
        throw writeError(error, this.#site.folder, show(this.#site, item.path));
      }
    }
  }

  /** Writes a draft of each file, brings them to disk together, and only then gives them their names. */
  async #writeFiles(files: readonly Creation[]): Promise<void> {
    const parents = new Map<string, DirectoryHandle>();
    const drafts: (Creation & { readonly draft: Draft })[] = [];
    try {
      await this.#each(files, (file) => {
        const { path } = file;
        const parent =
          parents.get(parentOf(path)) ?? this.#site.root.openDirectoryBeneath(parentOf(path));
        parents.set(parentOf(path), parent);
        const draft = new Draft(`${parent.path}/${nameOf(path)}`, { isNew: !replacesFile(file) });
        drafts.push({ ...file, draft });
        return this.#fill(draft.fd, file, parent);
      });
      await flushAll(drafts.map(({ draft }) => draft.fd)).catch((error: unknown) => {
        throw writeError(error, this.#site.folder, '');
      });
      await this.#each(drafts, (file) => {
        if (replacesFile(file)) assertStillAsFound(this.#site, file);
        file.draft.rename();
      });
    } finally {
      for (const { draft } of drafts) draft.close();
      for (const parent of parents.values()) parent.close();
    }
  }

  async #fill(fd: number, file: Creation, parent: DirectoryHandle): Promise<void> {
    const { path, after } = file;
    const content = this.#site.history.objects.read(after);
    if (Buffer.isBuffer(content)) writeFileSync(fd, content);
    else for await (const chunk of content) writeFileSync(fd, chunk);
    // A change of owner clears setuid bits and capabilities, so it comes first.
    const isOwnerKept = succeeds(() => fchownSync(fd, after.uid, after.gid));
    if (replacesFile(file))
      closing(parent.openEntry(nameOf(path)), (old) => copyAttributes(old, { fd }));
    this.#setAttributes(fd, file);
    // Under another owner, setuid would lend out the rights of the wrong user.
    fchmodSync(fd, permissionsOf(after) & ~(isOwnerKept ? 0 : SET_ID_BITS));
  }

  #remove({ path, found }: Removal): void {
    if (found.kind === 'directory') clearDrafts(this.#site.root, [path]);
    else assertStillAsFound(this.#site, { path, found });
    const remove = found.kind === 'directory' ? rmdirSync : unlinkSync;
    this.#site.root.inParentOf(path, (parent, name) => remove(parent.pathOf(name)));
  }

  #create({ path, after, source }: Creation): void {
    this.#site.root.inParentOf(path, (parent, name) => {
      const target = parent.pathOf(name);
      if (source !== undefined) {
        return this.#site.root.inParentOf(source, (from, old) =>
          renameWithoutReplacing(from.pathOf(old), target),
        );
      }
      if (after.kind === 'directory') mkdirSync(target, OWNER_RIGHTS);
      else symlinkSync(this.#site.history.objects.get(after.hash ?? ''), target);
      succeeds(() => lchownSync(target, after.uid, after.gid));
    });
  }

  #open({ path, found }: Reopened): void {
    if (found?.kind === 'directory') this.#setMode(path, permissionsOf(found) | OWNER_RIGHTS);
  }

  #close(step: Reopened): void {
    const { path, after, lastMode } = step;
    if (after && needsOwner(step)) {
      this.#site.root.inParentOf(path, (parent, name) =>
        succeeds(() => lchownSync(parent.pathOf(name), after.uid, after.gid)),
      );
    }
    if (lastMode !== undefined) this.#setMode(path, lastMode, step);
  }

  #setMode(path: string, mode: number, step?: Inspected): void {
    const opened = this.#site.root.inParentOf(path, (parent, name) =>
      parent.openSubdirectory(name),
    );
    closing(opened, (directory) => {
      if (step?.after) this.#setAttributes(directory.fd, step);
      directory.chmod(mode);
    });
  }

  /** What is in place keeps its attributes, unless the step itself changes them. */
  #setAttributes(fd: number, { before, after, found }: Inspected): void {
    const isInPlace = before?.kind === after?.kind && found?.kind === after?.kind;
    if (isInPlace && hasSameAttributes(before, after)) return;
    // What comes back must not inherit a folder's default ACL, as something new does.
    if (this.#isRestoring) clearAttributes(fd, before?.attributes, after?.attributes);
    addAttributes(fd, after?.attributes);
  }

  /** The changes are made and visible, so reporting a failure would make the caller repeat them. */
  async #flushDirectories(paths: ReadonlySet<string>): Promise<void> {
    const { history, folder } = this.#site;
    const open = (path: string) =>
      unlessUnreadable(() => this.#site.root.openReadableBeneath(path || '.')) ?? [];
    for (const batch of inBatches([...paths], () => 0)) {
      const opened = batch.flatMap(open);
      await flushAll(opened.map(({ fd }) => fd)).catch(() =>
        history.log.warn('directory_fsync_failed', { workdir: folder.alias }),
      );
      for (const directory of opened) directory.close();
    }
  }
}

/** Removes the drafts that a killed write left in these directories. */
export function clearDrafts(root: DirectoryHandle, directories: readonly string[]): void {
  const clear = ({ path }: DirectoryHandle): number => removeAbandonedDrafts(path, 0);
  for (const path of new Set(directories))
    unlessUnreadable(() => closing(root.openDirectoryBeneath(path), clear));
}

function* inBatches<Item>(
  items: readonly Item[],
  sizeOf: (item: Item) => number,
): Generator<Item[]> {
  let [batch, bytes]: [Item[], number] = [[], 0];
  for (const item of items) {
    batch.push(item);
    bytes += sizeOf(item);
    if (bytes < BATCH_BYTES && batch.length < BATCH_FILES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

const replacesFile = (step: Creation): step is Creation & Removal => step.found?.kind === 'file';

/** The lease does not bind an editor. */
export function assertStillAsFound(site: OpenSite, { path, found }: Removal): void {
  const now = unlessAbsent(() => site.root.statusBeneath(path));
  if (now && isSameFile(now, found)) return;
  const detail = 'was saved by someone else just now.';
  throw pathError('REVISION_CONFLICT', site.folder, show(site, path), detail);
}

/** Only root may give a file away, and bytes matter more than their owner. */
function succeeds(work: () => void): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
