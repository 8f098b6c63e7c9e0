import {
  closeSync,
  fchmodSync,
  fchownSync,
  lchownSync,
  mkdirSync,
  openSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { type ServerFsError, systemCodeOf } from '../../contract/errors.js';
import { pathError, writeError } from '../../files/errors.js';
import { Pacer } from '../../files/pacer.js';
import { joinPath, nameOf, parentOf } from '../../files/path.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { flushAll } from '../../linux/flush.js';
import { renameWithoutReplacing } from '../../linux/rename.js';
import { Draft, isDraftName } from '../../linux/write-whole.js';
import { copyAttributes } from '../../linux/xattr.js';
import { inParent, openParent, unlessAbsent } from '../capture/read-entry.js';
import { ancestorsOf, type Entry, isSameFile, permissionsOf } from '../tree.js';
import { type Site, show } from './inspect.js';
import {
  type Creation,
  type ModeChange,
  namesAt,
  OWNER_RIGHTS,
  type Plan,
  type Removal,
} from './plan.js';

/** A batch holds this many files open, and takes this much extra room and one file more. */
const BATCH_FILES = 400;
const BATCH_BYTES = 2 ** 26;
const SET_ID_BITS = 0o6000;

/**
 * Does what a plan says. A file gets its name only once its content is on disk, so a kill or a power
 * cut at any point leaves each path in a state that `planWrite` takes up again.
 */
export class Writer {
  readonly #site: Site;
  readonly #root: DirectoryHandle;
  readonly #signal: AbortSignal | undefined;
  readonly #pacer: Pacer;

  constructor(site: Site, root: DirectoryHandle, signal: AbortSignal | undefined) {
    this.#site = site;
    this.#root = root;
    this.#signal = signal;
    this.#pacer = new Pacer(signal);
  }

  async write({ steps, unlocks, removals, creations, modes }: Plan): Promise<void> {
    const renames = creations.filter(({ source }) => source !== undefined);
    const aboveSources = ancestorsOf(renames.flatMap(({ source }) => source ?? []));
    const aboveTargets = ancestorsOf(renames.map(({ path }) => path));
    const made = creations.filter(({ source }) => source === undefined);
    const others = made.filter(({ after }) => after.kind !== 'file');

    await this.#each(unlocks, (step) => this.#setMode(step));
    await this.#each(
      removals.filter(({ path }) => !aboveSources.has(path)),
      (step) => this.#remove(step),
    );
    await this.#each(
      others.filter(({ path }) => aboveTargets.has(path)),
      (step) => this.#create(step),
    );
    await this.#each(renames, (step) => this.#rename(step));
    await this.#each(
      removals.filter(({ path }) => aboveSources.has(path)),
      (step) => this.#remove(step),
    );
    await this.#each(
      others.filter(({ path }) => !aboveTargets.has(path)),
      (step) => this.#create(step),
    );
    const files = made.filter(({ after }) => after.kind === 'file');
    for (const batch of inBatches(files, ({ after }) => after.size)) await this.#writeFiles(batch);
    await this.#each(modes, (step) => this.#setMode(step));
    await this.#flushDirectories(steps.map(({ path }) => path));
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
        const { path, found } = file;
        const parent = parents.get(parentOf(path)) ?? openParent(this.#root, path);
        parents.set(parentOf(path), parent);
        const draft = new Draft(`${parent.path}/${nameOf(path)}`, {
          isNew: found?.kind !== 'file',
        });
        drafts.push({ ...file, draft });
        return this.#fill(draft.fd, file, parent);
      });
      await flushAll(drafts.map(({ draft }) => draft.fd)).catch((error: unknown) => {
        throw writeError(error, this.#site.folder, '');
      });
      await this.#each(drafts, ({ path, found, draft }) => {
        if (found?.kind === 'file') assertStillAsFound(this.#site, this.#root, path, found);
        draft.rename();
      });
    } finally {
      for (const { draft } of drafts) draft.close();
      for (const parent of parents.values()) parent.close();
    }
  }

  async #fill(
    fd: number,
    { path, after, found }: Creation,
    parent: DirectoryHandle,
  ): Promise<void> {
    const content = this.#site.history.objects.read(after);
    if (Buffer.isBuffer(content)) writeFileSync(fd, content);
    else for await (const chunk of content) writeFileSync(fd, chunk);
    // A change of owner clears setuid bits and capabilities, so it comes first.
    const isOwnerKept = succeeds(() => fchownSync(fd, after.uid, after.gid));
    if (found?.kind === 'file') inheritAttributes(parent, nameOf(path), fd);
    // Under another owner, setuid would lend out the rights of the wrong user.
    fchmodSync(fd, permissionsOf(after) & ~(isOwnerKept ? 0 : SET_ID_BITS));
  }

  #remove({ path, found }: Removal): void {
    if (found.kind !== 'directory') {
      assertStillAsFound(this.#site, this.#root, path, found);
      return this.#unlink(path);
    }
    const drafts = namesAt(this.#site, this.#root, path).filter(isDraftName);
    for (const name of drafts) this.#unlink(joinPath(path, name));
    inParent(this.#root, path, (parent, name) => rmdirSync(parent.pathOf(name)));
  }

  #unlink(path: string): void {
    inParent(this.#root, path, (parent, name) => unlinkSync(parent.pathOf(name)));
  }

  #create({ path, after }: Creation): void {
    inParent(this.#root, path, (parent, name) => {
      const systemPath = parent.pathOf(name);
      if (after.kind === 'directory') mkdirSync(systemPath, OWNER_RIGHTS);
      else symlinkSync(this.#site.history.objects.get(after.hash ?? ''), systemPath);
      succeeds(() => lchownSync(systemPath, after.uid, after.gid));
    });
  }

  #rename({ path, source = '' }: Creation): void {
    inParent(this.#root, source, (from, oldName) =>
      inParent(this.#root, path, (to, name) =>
        renameWithoutReplacing(from.pathOf(oldName), to.pathOf(name)),
      ),
    );
  }

  #setMode({ path, mode }: ModeChange): void {
    const directory = inParent(this.#root, path, (parent, name) => parent.openSubdirectory(name));
    try {
      directory.chmod(mode);
    } finally {
      directory.close();
    }
  }

  /** The changes are made and visible, so reporting a failure would make the caller repeat them. */
  async #flushDirectories(paths: readonly string[]): Promise<void> {
    const { history, folder } = this.#site;
    const onePerParent = new Map(paths.map((path) => [parentOf(path), path]));
    for (const batch of inBatches([...onePerParent.values()], () => 0)) {
      const fds: number[] = [];
      try {
        for (const path of batch) {
          unlessAbsent(() =>
            inParent(this.#root, path, (parent) => fds.push(openSync(parent.path, 'r'))),
          );
        }
        await flushAll(fds);
      } catch (error) {
        history.log.warn('directory_fsync_failed', {
          workdir: folder.alias,
          cause: systemCodeOf(error),
        });
      } finally {
        for (const fd of fds) closeSync(fd);
      }
    }
  }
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

/** The history holds no extended attributes, so those of the file in place are the best there is. */
function inheritAttributes(parent: DirectoryHandle, name: string, fd: number): void {
  const handle = parent.openEntry(name);
  try {
    copyAttributes(handle, { fd });
  } finally {
    handle.close();
  }
}

/** The lease does not bind an editor. */
export function assertStillAsFound(
  site: Site,
  root: DirectoryHandle,
  path: string,
  found: Entry,
): void {
  const now = inParent(root, path, (parent, name) => parent.statusOf(name));
  if (!isSameFile(now, found)) throw changedMeanwhile(site, path);
}

export const changedMeanwhile = (site: Site, path: string): ServerFsError =>
  pathError(
    'REVISION_CONFLICT',
    site.folder,
    show(site, path),
    'was saved by someone else just now.',
  );

/** Only root may give a file away, and bytes matter more than their owner. */
function succeeds(work: () => void): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
