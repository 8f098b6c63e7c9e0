import { closeSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Log } from '../contract/log.js';
import { type LockMode, tryLock } from '../linux/flock.js';
import { StillDirectories } from '../linux/still-directories.js';
import type { Database } from '../persistence/driver.js';
import type { HistorySettings } from '../settings/settings.js';
import { causeOf, HistoryFailure } from './failures.js';
import { type Room, roomAt } from './limits.js';
import { finishKilledWrites } from './record-write.js';
import { Changes } from './store/changes.js';
import { databaseIn, openDatabase } from './store/database.js';
import { Objects } from './store/objects.js';
import { FILL, RESERVE, sweep } from './store/sweep.js';
import type { Entry } from './tree.js';

const TIDY_EVERY_MS = 3_600_000;
const LOCK_RETRY_MS = 5;
const IGNORED_SHARE = 0.2;

/**
 * The history in one state folder. It touches no disk until it is used. Each user holds a shared
 * lock on the store, and a sweep takes that lock alone, so processes need know nothing of each other.
 */
export class History {
  readonly settings: HistorySettings;
  readonly log: Log;
  readonly still = new StillDirectories<Entry>();
  #store: { database: Database; objects: Objects; changes: Changes } | undefined;
  readonly #timer = setInterval(() => void this.tidy(), TIDY_EVERY_MS).unref();
  #started: Promise<void> | undefined;
  #tidying: Promise<void> = Promise.resolve();
  #isSweepDue = false;
  #isClosed = false;
  #lastingBytes = 0;
  #sweepAtBytes: number;

  constructor(settings: HistorySettings, log: Log) {
    this.settings = settings;
    this.log = log;
    this.#sweepAtBytes = settings.maxBytes;
  }

  get objects(): Objects {
    return this.#open().objects;
  }

  get changes(): Changes {
    return this.#open().changes;
  }

  /** False until something is recorded. A reader asks first, so as to create nothing. */
  get exists(): boolean {
    return this.#store !== undefined || existsSync(databaseIn(this.settings.dir));
  }

  /** For one snapshot. Where pinned changes fill the store, ignored files give way to the others. */
  newRoom(): Room {
    const [{ maxBytes }, room] = [this.settings, roomAt(this.settings.dir)];
    // The two snapshots of a change must fit in the store together.
    const half = Math.max(maxBytes * FILL - this.#lastingBytes, 0) / 2;
    const bytes = Math.max(half * (1 - IGNORED_SHARE), (maxBytes * RESERVE) / 2);
    const ignoredBytes = Math.min(room.ignoredBytes, half * IGNORED_SHARE);
    const packBytes = Math.min(room.packBytes, half * IGNORED_SHARE);
    return { ...room, bytes: Math.min(room.bytes, bytes), ignoredBytes, packBytes };
  }

  /** No process sweeps while `work` runs. Its new objects last only if a change leads to them. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    if (this.#store && !existsSync(databaseIn(this.settings.dir))) {
      // The owner has deleted the history to make room, so a new one is begun.
      this.#store.database.close();
      this.#store = undefined;
    }
    this.#open();
    await (this.#started ??= this.#start());
    let lock = this.#lock('shared');
    for (; lock === undefined; lock = this.#lock('shared')) await setTimeout(LOCK_RETRY_MS);
    try {
      return await work();
    } finally {
      closeSync(lock);
      void this.#tidyIfDue();
    }
  }

  /** As `use`, for work that the start of a Bridge cannot go on without. */
  useAtOnce(work: () => void): void {
    this.#open();
    const lock = this.#lock('shared');
    if (lock === undefined) throw new HistoryFailure('a sweep of the history is under way');
    try {
      work();
    } finally {
      closeSync(lock);
    }
  }

  /** Frees what has expired or does not fit. A store in use is swept after this process next uses it. */
  async tidy(): Promise<void> {
    this.#isSweepDue = true;
    if (this.exists) await this.#tidyIfDue();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#timer);
    this.still.close();
    await this.#tidying;
    this.#store?.database.close();
  }

  #start(): Promise<void> {
    // A server that runs for minutes at a time would never reach the timer.
    this.#isSweepDue ||= this.changes.hasWriteUnusedSince(Date.now() - this.settings.retentionMs);
    return this.#tidyIfDue({ isStart: true });
  }

  /** Does nothing while anybody uses the store. Otherwise any write still open has lost its maker. */
  #tidyIfDue({ isStart = false } = {}): Promise<void> {
    const run = async (): Promise<void> => {
      if (this.#isClosed) return;
      const isDue = this.#isSweepDue || this.objects.totalBytes() > this.#sweepAtBytes;
      const lock = isDue || isStart ? this.#lock('exclusive') : undefined;
      if (lock === undefined) return;
      try {
        await finishKilledWrites(this);
        if (!isStart) await this.#sweep();
      } finally {
        closeSync(lock);
      }
    };
    const warn = (error: unknown) => this.log.warn('history_not_tidied', { cause: causeOf(error) });
    this.#tidying = this.#tidying.then(run).catch(warn);
    return this.#tidying;
  }

  async #sweep(): Promise<void> {
    this.#isSweepDue = false;
    this.#lastingBytes = await sweep(this);
    const [{ maxBytes }, bytes] = [this.settings, this.objects.totalBytes()];
    // What may not expire can pass the limit. Then a sweep after each change would free nothing.
    this.#sweepAtBytes = bytes < maxBytes ? maxBytes : bytes + maxBytes * RESERVE;
  }

  #lock(mode: LockMode): number | undefined {
    const fd = openSync(join(this.settings.dir, 'lock'), 'a+', 0o600);
    if (tryLock(fd, mode)) return fd;
    closeSync(fd);
    return undefined;
  }

  #open(): { objects: Objects; changes: Changes } {
    if (this.#store) return this.#store;
    const { dir } = this.settings;
    const database = openDatabase(dir);
    const objects = new Objects(database, join(dir, 'large'));
    this.#store = { database, objects, changes: new Changes(database, objects) };
    return this.#store;
  }
}
