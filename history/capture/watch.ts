import { readFileSync } from 'node:fs';
import { systemCodeOf } from '../../contract/errors.js';
import { isOnLocalDisk } from '../../linux/flush.js';
import { IN, Inotify, type WatchEvent } from '../../linux/inotify.js';
import type { SystemPath } from '../../linux/names.js';

const DONT_FOLLOW = 0x200_0000;
const CHANGES =
  IN.MODIFY |
  IN.ATTRIB |
  IN.CLOSE_WRITE |
  IN.MOVED_FROM |
  IN.MOVED_TO |
  IN.CREATE |
  IN.DELETE |
  IN.MOVE_SELF;

/** Then the watches are given back, as all of the user's programs share a limit on them. */
const LIFETIME_MS = 300_000;

/**
 * Spares a snapshot the walk of a folder in which nothing has happened, and of the parts of its
 * dependencies in which nothing has. Where it cannot be sure, it spares nothing.
 */
export class FolderWatch {
  #inotify: Inotify | undefined;
  #room = 0;
  readonly #timer = setTimeout(() => this.close(), LIFETIME_MS).unref();
  readonly #onClosed: () => void;
  /** Directories go by the numbers of their watches, which a rename does not change. */
  readonly #parents = new Map<number, number | undefined>();
  readonly #digests = new Map<number, string>();
  readonly #repositories = new Set<number>();
  #quietTree: string | undefined;
  #latestScan: object | undefined;

  constructor(onClosed: () => void) {
    this.#onClosed = onClosed;
    try {
      // The rest is for the user's editors and build tools.
      this.#room = Number(readFileSync('/proc/sys/fs/inotify/max_user_watches', 'utf8')) / 4;
      this.#inotify = new Inotify();
    } catch {
      // Every snapshot walks the whole folder.
    }
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#giveUp();
    this.#onClosed();
  }

  /** Whether the folder still has exactly this tree's names, and no write has raised an event. */
  isStill(tree: string): boolean {
    this.#takeEvents();
    return this.#quietTree === tree;
  }

  /** What a scan learns counts only if no other scan has begun since, and taken the events. */
  beginScan(): ScanWatch {
    this.#takeEvents();
    this.#quietTree = undefined;
    const isLatest = (): boolean => this.#latestScan === scan;
    const scan: ScanWatch = {
      add: (directory, parent, isRepository) => {
        const watch = this.#add(directory, parent);
        if (watch !== undefined && isRepository) this.#repositories.add(watch);
        return watch;
      },
      digestOf: (watch) => this.#digests.get(watch),
      setDigest: (watch, digest) => {
        if (isLatest()) this.#digests.set(watch, digest);
      },
      end: (tree) => {
        if (isLatest()) this.#quietTree = tree;
      },
    };
    this.#latestScan = this.#inotify && scan;
    return scan;
  }

  #add(directory: SystemPath, parent: number | undefined): number | undefined {
    try {
      const watch = this.#inotify?.add(directory, CHANGES | DONT_FOLLOW);
      if (watch === undefined) return undefined;
      // Another machine's writes raise no event.
      const isUsable =
        this.#parents.has(watch) || (this.#parents.size < this.#room && isOnLocalDisk(directory));
      if (isUsable) this.#parents.set(watch, parent);
      else this.#giveUp();
      return watch;
    } catch (error) {
      // The scan cannot list such a directory either.
      if (!['ENOENT', 'ENOTDIR', 'EACCES'].includes(systemCodeOf(error) ?? '')) this.#giveUp();
      return undefined;
    }
  }

  #takeEvents(): void {
    const events = this.#inotify?.drain() ?? [];
    // Git's locks and the sandbox's mount points come and go in a repository's own folder.
    const passing = cameAndWent(events.filter(({ watch }) => this.#repositories.has(watch)));
    for (const { watch, mask, name } of events) {
      if (passing.has(`${watch}/${name}`)) continue;
      // A snapshot reads the folder's clock from a nameless file, which the kernel calls `#INODE`.
      if (/^#\d+$/.test(name) && (mask === IN.ATTRIB || mask === IN.CLOSE_WRITE)) continue;
      this.#quietTree = undefined;
      this.#latestScan = undefined;
      if (mask & IN.Q_OVERFLOW) this.#digests.clear();
      const changed = new Set([watch]);
      for (const each of changed) {
        this.#digests.delete(each);
        changed.add(this.#parents.get(each) ?? each);
      }
    }
  }

  #giveUp(): void {
    this.#inotify?.close();
    this.#inotify = undefined;
    this.#quietTree = undefined;
    this.#latestScan = undefined;
    this.#digests.clear();
  }
}

/** The names, each as `WATCH/NAME`, that were made by their first event and deleted by their last. */
function cameAndWent(events: readonly WatchEvent[]): Set<string> {
  const masksOf = (ordered: readonly WatchEvent[]) =>
    new Map(ordered.map(({ watch, name, mask }) => [`${watch}/${name}`, mask]));
  const [first, last] = [masksOf(events.toReversed()), masksOf(events)];
  const passing = [...first].filter(
    ([key, mask]) => mask & IN.CREATE && (last.get(key) ?? 0) & IN.DELETE,
  );
  return new Set(passing.map(([key]) => key));
}

export interface ScanWatch {
  /** Call it before the directory is listed. Gives the number of its watch. */
  add(directory: SystemPath, parent?: number, isRepository?: boolean): number | undefined;
  /** Of a directory in which, at any depth, nothing has happened since `setDigest`. */
  digestOf(watch: number): string | undefined;
  setDigest(watch: number, digest: string): void;
  end(tree: string): void;
}
