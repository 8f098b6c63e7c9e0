import { readFileSync } from 'node:fs';
import { IN, Inotify } from './inotify.js';
import type { SystemPath } from './names.js';

const NAMES_AND_MODES = IN.ATTRIB | IN.CREATE | IN.DELETE | IN.MOVED_FROM | IN.MOVED_TO;

/** All of the user's programs share a limit on watches, so only some are taken, and not for long. */
const SHARE_OF_WATCHES = 0.25;
const LIFETIME_MS = 300_000;

/** Spares a second look at the status of a directory in which inotify has seen no name come or go. */
export class StillDirectories<Key> {
  #open: { inotify: Inotify; maxWatches: number; timer: NodeJS.Timeout } | undefined;
  readonly #keys = new Map<number, Key>();
  readonly #still = new Set<Key | undefined>();

  /** `check` knows only of the events up to the last call of this. */
  takeEvents(): void {
    for (const { watch, mask } of this.#open?.inotify.drain() ?? []) {
      if (mask & IN.Q_OVERFLOW) this.#still.clear();
      this.#still.delete(this.#keys.get(watch));
    }
  }

  /** Asks `isSame`, unless it has said yes for this key and the directory has been still since. */
  check(key: Key, path: () => SystemPath, isSame: () => boolean): boolean {
    if (this.#still.has(key)) return true;
    const watch = this.#add(path());
    if (!isSame()) return false;
    if (watch === undefined) return true;
    this.#still.delete(this.#keys.get(watch));
    this.#keys.set(watch, key);
    this.#still.add(key);
    return true;
  }

  close(): void {
    clearTimeout(this.#open?.timer);
    this.#open?.inotify.close();
    this.#open = undefined;
    this.#keys.clear();
    this.#still.clear();
  }

  #add(directory: SystemPath): number | undefined {
    try {
      this.#open ??= {
        maxWatches: Number(readFileSync('/proc/sys/fs/inotify/max_user_watches', 'utf8')),
        inotify: new Inotify(),
        timer: setTimeout(() => this.close(), LIFETIME_MS).unref(),
      };
      const hasRoom = this.#keys.size < this.#open.maxWatches * SHARE_OF_WATCHES;
      return hasRoom ? this.#open.inotify.add(directory, NAMES_AND_MODES) : undefined;
    } catch {
      return undefined;
    }
  }
}
