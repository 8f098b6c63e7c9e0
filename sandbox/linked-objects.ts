// The history keeps the largest of git's objects by hard links. A task that wrote into one would
// destroy the history's copy with it, so such a write waits until the history has a real copy.
import { createReadStream, existsSync, openSync, statSync } from 'node:fs';
import { ServerFsError } from '../contract/errors.js';
import { causeOf, HistoryFailure } from '../history/failures.js';
import type { History } from '../history/history.js';
import { freeBytesAt } from '../history/limits.js';
import { closeLeased, isWriterWaiting, takeLease, writersWaitMs } from '../linux/file-lease.js';
import { offSigio, onSigio } from '../linux/sigio.js';
import { unlessAbsent } from '../linux/unless.js';
import { writeWhole } from '../linux/write-whole.js';

interface Leased {
  readonly fd: number;
  /** In the history. */
  readonly path: string;
  readonly size: number;
  copying?: Promise<void>;
}

/** The rest of a writer's wait is for ending its task. */
const SHARE_FOR_COPYING = 0.8;

/** Guards every link of the history while any task writes, since a task may have moved one anywhere. */
export class LinkedObjects {
  readonly #history: History;
  /** By device and inode. */
  readonly #leased = new Map<string, Leased>();
  readonly #stops = new Set<(reason: Error) => void>();
  /** Lasts until the tasks that it stopped are gone. */
  #failure: Error | undefined;

  constructor(history: History) {
    this.#history = history;
  }

  /** `stop` is called if a write would do harm. Call `release` with it once the processes are gone. */
  guard(stop: (reason: Error) => void): void {
    if (this.#failure) throw this.#failure;
    this.#stops.add(stop);
    onSigio(this.#copyWanted);
    for (const path of this.#links()) unlessAbsent(() => this.#lease(path));
  }

  release(stop: (reason: Error) => void): void {
    this.#stops.delete(stop);
    if (this.#stops.size > 0) return;
    this.#failure = undefined;
    offSigio(this.#copyWanted);
    for (const [key, file] of this.#leased) this.#close(key, file);
  }

  #links(): string[] {
    try {
      return this.#history.objects.linkedFiles();
    } catch {
      // A history that cannot be read never fails a task, whose reply says that it has no undo.
      return [];
    }
  }

  #lease(path: string): void {
    const { dev, ino, nlink, size } = statSync(path);
    const key = `${dev} ${ino}`;
    if (nlink === 1 || this.#leased.has(key)) return;
    const fd = openSync(path, 'r');
    if (takeLease(fd)) this.#leased.set(key, { fd, path, size });
    else closeLeased(fd);
  }

  readonly #copyWanted = (): void => {
    for (const [key, file] of this.#leased) {
      if (file.copying || !isWriterWaiting(file.fd)) continue;
      const late = setTimeout(this.#stopAll, writersWaitMs() * SHARE_FOR_COPYING, TOO_SLOW);
      file.copying = this.#history
        .use(() => this.#copy(file))
        .then(() => this.#close(key, file), this.#stopAll)
        .finally(() => clearTimeout(late));
    }
  };

  async #copy({ fd, path, size }: Leased): Promise<void> {
    if (!existsSync(path)) return;
    if (size > freeBytesAt(path)) throw new HistoryFailure('the state folder has no room for it');
    await writeWhole(path, createReadStream('', { fd, autoClose: false }), { flush: 'name' });
  }

  readonly #stopAll = (error: unknown): void => {
    const message = `a program was about to write into a large object of a repository. The history could not keep the object first, as ${causeOf(error)}, so the work was stopped.`;
    const failure = new ServerFsError('SNAPSHOT_UNAVAILABLE', message);
    if (this.#stops.size > 0) this.#failure = failure;
    for (const stop of this.#stops) stop(failure);
  };

  #close(key: string, file: Leased): void {
    if (this.#leased.get(key) !== file) return;
    this.#leased.delete(key);
    void Promise.resolve(file.copying).then(() => closeLeased(file.fd));
  }
}

const TOO_SLOW = new HistoryFailure('that takes too long');
