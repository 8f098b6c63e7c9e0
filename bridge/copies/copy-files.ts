import { chmodSync, constants, mkdirSync, rmdirSync, statSync, symlinkSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { forEachEntry } from '../../files/entries.js';
import { IgnoreRules } from '../../files/ignore/rules.js';
import { Pacer } from '../../files/pacer.js';
import { isWithin, joinPath } from '../../files/path.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { type Handle, type ModeAndSize, ReadableHandle } from '../../linux/handle.js';
import type { Folder } from '../../settings/settings.js';
import { readContent, unlessUnreadable } from '../snapshots/read-workdir.js';
import type { Store } from '../snapshots/store.js';
import { kindOf, permissionsOf } from '../snapshots/tree.js';
import { isReserved, mayCopy, type PathTest } from '../snapshots/visibility.js';
import type { IncludeList } from './include-list.js';
import { keepInside, leadsBeyond } from './links.js';

export interface CopyOrder {
  readonly from: Folder;
  /** An empty folder that stands for the root of `from`, made with every permission. */
  readonly to: string;
  readonly scope: string;
  readonly taskPath: string;
  readonly included: IncludeList;
  readonly store: Store;
  /** Hears of each file's size before it is written, and throws if there is no room. */
  readonly spend: (bytes: number) => void;
  readonly signal: AbortSignal;
}

interface Place {
  readonly from: DirectoryHandle;
  readonly to: DirectoryHandle;
  readonly path: string;
  readonly rules: IgnoreRules;
  /** `included` is an ignored folder that is copied whole, and `searched` one that is not. */
  readonly kind: 'plain' | 'included' | 'searched';
}

interface Listing {
  /** Sorted. */
  readonly names: string[];
  /** The names of regular files. */
  readonly files: Set<string>;
}

/**
 * Copies what git does not ignore. It puts each file in the snapshot store too, so that the copy's
 * first snapshot need not read any again.
 */
export class FileCopier {
  /** The hash of each path whose content is in the store. */
  readonly stored = new Map<string, string>();
  /** The ignored or unreadable paths that were not copied. */
  readonly lacking: string[] = [];
  /** The folders that have a `.git`. */
  readonly repositories: string[] = [];
  /** These name the original's files by their full paths. */
  readonly pythonEnvironments: string[] = [];
  /** These lead to something that is not copied. */
  readonly brokenLinks: string[] = [];
  readonly #order: CopyOrder;
  readonly #pacer: Pacer;
  readonly #mayStore: PathTest;
  /** The permissions that the umask leaves to a new file. */
  readonly #granted: number;

  constructor(order: CopyOrder) {
    this.#order = order;
    this.#pacer = new Pacer(order.signal);
    this.#mayStore = mayCopy(order.from);
    this.#granted = statSync(order.to).mode & 0o777;
  }

  async run(): Promise<void> {
    const { from: folder, to: root } = this.#order;
    const rules = IgnoreRules.at(folder.root, { evenWithoutRepository: true }).admitted();
    const from = DirectoryHandle.open(folder.root);
    try {
      const listing = await this.#list(from);
      await this.#fill(
        { from, to: DirectoryHandle.open(root), path: '', rules, kind: 'plain' },
        listing,
      );
    } finally {
      from.close();
    }
  }

  async #list(folder: DirectoryHandle): Promise<Listing> {
    const listing: Listing = { names: [], files: new Set() };
    await forEachEntry(folder, this.#pacer, ({ name, type }) => {
      listing.names.push(name);
      if (type === 'file') listing.files.add(name);
    });
    listing.names.sort();
    return listing;
  }

  /** Closes `place.to`. */
  async #fill(place: Place, { names, files }: Listing): Promise<void> {
    try {
      for (const name of names) {
        if (this.#pacer.due) await this.#pacer.rest();
        const copying = this.#entry(place, name, files.has(name));
        if (copying) await copying;
      }
    } finally {
      place.to.close();
    }
  }

  /** Only a folder or a large file costs a promise. */
  #entry(place: Place, name: string, isFile: boolean): Promise<void> | undefined {
    const { from, scope } = this.#order;
    const path = joinPath(place.path, name);
    // Above the copied folder, only the way to it and the ignore rules that reach it are wanted.
    if (!isWithin(path, scope) && !isWithin(scope, path) && name !== '.gitignore') return undefined;
    if (name === '.git' && place.kind !== 'searched')
      return void this.repositories.push(place.path);
    const isStored = this.#mayStore(path);
    if (!isStored && isReserved(from, path)) return undefined;

    const entry = unlessUnreadable(() =>
      isFile ? place.from.openListedFile(name) : place.from.openBeneath(name),
    );
    try {
      return this.#openEntry(place, name, entry, isStored);
    } finally {
      entry?.close();
    }
  }

  /** `entry` is closed when this returns, so whatever waits opens it again. */
  #openEntry(
    place: Place,
    name: string,
    entry: Handle | undefined,
    isStored: boolean,
  ): Promise<void> | undefined {
    const status = entry?.modeAndSize();
    const kind = status && kindOf(status);
    const role = kind && this.#roleOf(place, name, kind === 'directory');
    if (!role || role === 'ignored') this.lacking.push(joinPath(place.path, name));
    if (!entry || !status || !kind || kind === 'special' || role === 'ignored' || !role)
      return undefined;
    if (kind === 'directory') return this.#subfolder(place, name, status, role);
    return this.#file(place, name, { entry, kind, status }, isStored && role === 'plain');
  }

  #roleOf(
    { path: above, rules, kind }: Place,
    name: string,
    isDirectory: boolean,
  ): Place['kind'] | 'ignored' {
    const { included, scope, taskPath } = this.#order;
    const path = joinPath(above, name);
    if (kind === 'included') return kind;
    if (isWithin(taskPath, path) || !isWithin(path, scope)) return 'plain';
    if (kind === 'plain' && !rules.ignores(name, isDirectory)) return kind;
    if (name === '.git') return 'ignored';
    const inScope = scope === '' ? path : path.slice(scope.length + 1);
    if (included.has(inScope, isDirectory)) return 'included';
    return isDirectory && included.mayHaveInside(inScope) ? 'searched' : 'ignored';
  }

  async #subfolder(
    parent: Place,
    name: string,
    status: ModeAndSize,
    kind: Place['kind'],
  ): Promise<void> {
    const path = joinPath(parent.path, name);
    const from = unlessUnreadable(() => parent.from.openReadableBeneath(name));
    if (!from) return void this.lacking.push(path);
    const lackingBefore = this.lacking.length;
    try {
      const listing = await this.#list(from);
      const inner = parent.rules.enter(name, listing.names);
      const rules = isWithin(this.#order.taskPath, path) ? inner.admitted() : inner;
      mkdirSync(parent.to.pathOf(name), 0o700);
      const to = parent.to.openReadableBeneath(name);
      await this.#fill({ from, to, path, rules, kind }, listing);
    } finally {
      from.close();
    }
    if (kind === 'searched' && removeIfEmpty(parent.to, name))
      return void this.lacking.splice(lackingBefore, Infinity, path);
    chmodSync(parent.to.pathOf(name), permissionsOf(status));
  }

  #file(
    { from, to, path }: Place,
    name: string,
    { entry, kind, status }: { entry: Handle; kind: 'file' | 'link'; status: ModeAndSize },
    isStored: boolean,
  ): Promise<void> | undefined {
    const { store, spend } = this.#order;
    const { maxFileBytes } = store.limits;
    const lack = (): undefined => void this.lacking.push(joinPath(path, name));
    spend(status.size);
    if (status.size > maxFileBytes)
      return copyLarge(from, to, name).then((isCopied) => (isCopied ? undefined : lack()));

    const read = unlessUnreadable(() =>
      entry instanceof ReadableHandle
        ? entry.readAbout(status.size)
        : readContent(from, name, kind, Infinity),
    );
    if (!read) return lack();
    const bytes = kind === 'link' ? this.#linkTarget(path, name, read) : read;
    if (name === 'pyvenv.cfg') this.pythonEnvironments.push(path);
    const mode = permissionsOf(status);
    if (kind === 'link') symlinkSync(bytes, to.pathOf(name));
    else to.createFile(name, bytes, mode);
    if (kind === 'file' && mode & ~this.#granted) chmodSync(to.pathOf(name), mode);
    if (isStored) this.stored.set(joinPath(path, name), store.objects.putInBatch(bytes));
    return undefined;
  }

  #linkTarget(folder: string, name: string, original: Buffer): Buffer {
    const { from, scope } = this.#order;
    const target = keepInside(from.root, folder, original);
    if (leadsBeyond(join(from.root, scope), join(from.root, folder), target))
      this.brokenLinks.push(joinPath(folder, name));
    return target;
  }
}

/** False if the file may not be read, or is no longer one. */
async function copyLarge(
  from: DirectoryHandle,
  to: DirectoryHandle,
  name: string,
): Promise<boolean> {
  const entry = unlessUnreadable(() => from.openEntry(name));
  const source = entry?.stat().isFile()
    ? unlessUnreadable(() => entry.openForReading())
    : undefined;
  entry?.close();
  if (!source) return false;
  try {
    await copyFile(DirectoryHandle.from(source).path, to.pathOf(name), constants.COPYFILE_FICLONE);
    return true;
  } finally {
    source.close();
  }
}

function removeIfEmpty(parent: DirectoryHandle, name: string): boolean {
  try {
    rmdirSync(parent.pathOf(name));
    return true;
  } catch {
    return false;
  }
}
