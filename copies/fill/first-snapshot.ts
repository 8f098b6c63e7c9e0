// A new copy's snapshot is put together while the copy is written. A second walk would cost a third more.

import { isReservedName } from '../../files/filters.js';
import { joinPath, nameOf } from '../../files/path.js';
import type { Entry as Listed } from '../../files/walk.js';
import { capture } from '../../history/capture/capture.js';
import { lookAt, readEntry } from '../../history/capture/read-entry.js';
import type { History } from '../../history/history.js';
import { type Entry, entryAt, kindOf, type Snapshot } from '../../history/tree.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { readFileClock } from '../../linux/file-clock.js';
import { unlessAbsent } from '../../linux/unless.js';
import type { Folder } from '../../settings/settings.js';

/** What is known of a folder's entries before they have a status. */
export type Listing = Map<string, Pick<Entry, 'hash' | 'skipped' | 'isIgnored'>>;

export class FirstSnapshot {
  readonly #history: History;
  readonly #folder: Folder;
  readonly #root: DirectoryHandle;
  readonly #emptyTree: string;
  #tree = '';

  /** Call `close` at the end. */
  constructor(history: History, folder: Folder) {
    this.#history = history;
    this.#folder = folder;
    this.#emptyTree = history.objects.putTree(new Map());
    this.#root = DirectoryHandle.open(folder.root);
  }

  /** A large file has no `content`, and is read from the copy. */
  add(
    { name, path, type }: Listed,
    listing: Listing,
    content: Buffer | undefined,
  ): Promise<undefined> | undefined {
    const known = listing.get(name) ?? {};
    listing.set(name, known);
    if (!content) return this.#keepLarge(path).then((kept) => void Object.assign(known, kept));
    if (type !== 'directory') known.hash = this.#history.objects.put(content);
    else if (!known.skipped) known.hash = this.#emptyTree;
    return undefined;
  }

  async hashOfFolder(path: string, signal: AbortSignal): Promise<string | undefined> {
    const options = { only: [path], keepsAll: true, signal };
    const { tree } = await capture(this.#history, this.#folder, options);
    return entryAt(this.#history.objects, tree, path)?.hash;
  }

  /** For a folder that is whole on disk, and whose subfolders have been stored. */
  store(path: string, listing: Listing, parent: Listing | undefined): void {
    const entries = new Map<string, Entry>();
    for (const [name, known] of listing) {
      // No later snapshot lists such a name, so it would seem deleted.
      if (isReservedName(name)) continue;
      // What has gone from the workdir meanwhile, or could not be read, is listed but not there.
      const status = unlessAbsent(() => this.#root.statusOf(joinPath(path, name)));
      if (status) entries.set(name, { kind: kindOf(status), ...status, ...known });
    }
    this.#tree = this.#history.objects.putTree(entries);
    const own = parent?.get(nameOf(path));
    if (own) own.hash = this.#tree;
  }

  /** Once the root has been stored. */
  async finish(): Promise<Snapshot> {
    const { objects } = this.#history;
    const [top, own] = [new Map(objects.getTree(this.#tree)), lookAt(this.#root, '')];
    if (own) top.set('', { ...own, hash: this.#emptyTree });
    return { tree: objects.putTree(top), takenAt: await readFileClock(this.#root.path) };
  }

  close(): void {
    this.#root.close();
  }

  async #keepLarge(path: string): Promise<Pick<Entry, 'hash' | 'skipped'>> {
    const content = readEntry(this.#root, path, 'file');
    if (!content) return { skipped: 'unreadable' };
    return { hash: (await this.#history.objects.putContent(content)).hash };
  }
}
