import {
  fchmodSync,
  fchownSync,
  lchownSync,
  mkdirSync,
  openSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import pLimit from 'p-limit';
import { type ServerFsError, systemCodeOf } from '../../contract/errors.js';
import { pathError, writeError } from '../../files/errors.js';
import { Pacer } from '../../files/pacer.js';
import { joinPath, nameOf, parentOf } from '../../files/path.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { Flush } from '../../linux/flush.js';
import { renameWithoutReplacing } from '../../linux/rename.js';
import { isDraftName, writeWhole } from '../../linux/write-whole.js';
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

/** Files that wait for the disk together share its commits. */
const FILES_AT_ONCE = 32;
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
    await this.#writeFiles(made.filter(({ after }) => after.kind === 'file'));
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

  /** After a failure no more files are begun, and those under way end before it is thrown. */
  async #writeFiles(files: readonly Creation[]): Promise<void> {
    const failures: unknown[] = [];
    await pLimit(FILES_AT_ONCE).map(files, async (file) => {
      if (failures.length > 0) return;
      await this.#each([file], (step) => this.#writeFile(step)).catch((error: unknown) =>
        failures.push(error),
      );
    });
    if (failures.length > 0) throw failures[0];
  }

  async #writeFile({ path, after, found }: Creation): Promise<void> {
    const replaced = found?.kind === 'file' ? found : undefined;
    const parent = openParent(this.#root, path);
    try {
      await writeWhole(`${parent.path}/${nameOf(path)}`, this.#site.history.objects.read(after), {
        isNew: !replaced,
        prepare(fd) {
          // A change of owner clears setuid bits and capabilities, so it comes first.
          const isOwnerKept = succeeds(() => fchownSync(fd, after.uid, after.gid));
          if (replaced) inheritAttributes(parent, nameOf(path), fd);
          // Under another owner, setuid would lend out the rights of the wrong user.
          fchmodSync(fd, permissionsOf(after) & ~(isOwnerKept ? 0 : SET_ID_BITS));
        },
        beforeRename: () => replaced && assertStillAsFound(this.#site, this.#root, path, replaced),
      });
    } finally {
      parent.close();
    }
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
    const flush = new Flush(onePerParent.size);
    try {
      for (const path of onePerParent.values()) {
        const fd = unlessAbsent(() =>
          inParent(this.#root, path, (parent) => openSync(parent.path, 'r')),
        );
        if (fd !== undefined) await flush.add(fd);
      }
      await flush.finish();
    } catch (error) {
      history.log.warn('directory_fsync_failed', {
        workdir: folder.alias,
        cause: systemCodeOf(error),
      });
    } finally {
      flush.close();
    }
  }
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
