import { capture } from '../../history/capture/capture.js';
import { lookAt } from '../../history/capture/read-entry.js';
import type { History } from '../../history/history.js';
import { compare, type Entry, type Step } from '../../history/tree.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { closing } from '../../linux/handle.js';
import type { Folder } from '../../settings/settings.js';

/** The workdir as an apply finds it. It reads only the paths that it is asked for. */
export class WorkdirView {
  readonly history: History;
  readonly folder: Folder;
  readonly #signal: AbortSignal;
  readonly #entries = new Map<string, Entry | undefined>();

  constructor(history: History, folder: Folder, signal: AbortSignal) {
    this.history = history;
    this.folder = folder;
    this.#signal = signal;
  }

  /** Stores the content of each path, and of all that is in it, whatever its size or name. */
  async read(paths: readonly string[]): Promise<void> {
    const only = new Set(paths.filter((path) => this.at(path) && !this.at(path)?.hash));
    if (only.size === 0) return;
    const { tree } = await capture(this.history, this.folder, {
      only: [...only],
      keepsAll: true,
      signal: this.#signal,
    });
    for (const { path, after } of await compare(this.history.objects, undefined, tree)) {
      this.#entries.set(
        path,
        after?.kind === 'directory' && !only.has(path) ? { ...after, hash: undefined } : after,
      );
    }
  }

  /** It has a hash only once it has been read. */
  at(path: string): Entry | undefined {
    const look = (root: DirectoryHandle) => this.#entries.set(path, lookAt(root, path));
    if (!this.#entries.has(path)) closing(DirectoryHandle.open(this.folder.root), look);
    return this.#entries.get(path);
  }

  /** The entry at a path, and all that lies below it. */
  async allAt(path: string): Promise<Map<string, Entry>> {
    await this.read([path]);
    const top = this.at(path);
    const hash = top?.kind === 'directory' ? top.hash : undefined;
    const below = await compare(this.history.objects, undefined, hash);
    const entries = new Map(top ? [[path, top]] : []);
    for (const { path: inner, after } of below) if (after) entries.set(`${path}/${inner}`, after);
    return entries;
  }

  /** What differs from a snapshot of the copy, in the whole workdir. */
  async changesSince(tree: string): Promise<Step[]> {
    const now = await capture(this.history, this.folder, { signal: this.#signal });
    return compare(this.history.objects, tree, now.tree);
  }
}
