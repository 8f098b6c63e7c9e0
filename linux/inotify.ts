import { closeSync, readSync } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { systemCall } from './libc.js';
import { type SystemPath, spellPath, toCString } from './names.js';
import { offSigio, onSigio } from './sigio.js';

/** The bits of inotify(7) that a watch can ask for, and that an event has. */
export const IN = {
  MODIFY: 0x2,
  ATTRIB: 0x4,
  CLOSE_WRITE: 0x8,
  MOVED_FROM: 0x40,
  MOVED_TO: 0x80,
  CREATE: 0x100,
  DELETE: 0x200,
  DELETE_SELF: 0x400,
  MOVE_SELF: 0x800,
  /** The kernel's queue was full, and events were lost. */
  Q_OVERFLOW: 0x4000,
  IGNORED: 0x8000,
  ISDIR: 0x4000_0000,
} as const;

export interface WatchEvent {
  /** What `add` gave for the directory. */
  readonly watch: number;
  readonly mask: number;
  /** As `names.ts` spells it. Empty if the event is about the directory itself. */
  readonly name: string;
}

/**
 * Watches directories. `fs.watch` would not do: it cannot tell that all events so far have been
 * seen, and it keeps silent when the kernel has dropped some.
 */
export class Inotify {
  readonly #fd = init(O_NONBLOCK | O_CLOEXEC);
  #listener: (() => void) | undefined;

  /** Throws `ENOSPC` once the user has `fs.inotify.max_user_watches` watches. */
  add(directory: SystemPath, mask: number): number {
    return addWatch(this.#fd, toCString(directory), mask | IN_ONLYDIR);
  }

  remove(watch: number): void {
    try {
      removeWatch(this.#fd, watch);
    } catch {
      // The kernel has removed the watch, with its directory.
    }
  }

  /** Every event since the last call, oldest first. It never waits. */
  drain(): WatchEvent[] {
    const events: WatchEvent[] = [];
    for (let length = this.#read(); length > 0; length = this.#read()) {
      for (let at = 0; at < length; at += NAME_AT + records.readUInt32LE(at + LENGTH_AT)) {
        const start = at + NAME_AT;
        const end = records.readUInt32LE(at + LENGTH_AT) > 0 ? records.indexOf(0, start) : start;
        const name = spellPath(records.subarray(start, end));
        events.push({ watch: records.readInt32LE(at), mask: records.readUInt32LE(at + 4), name });
      }
    }
    return events;
  }

  /** Calls `listener` whenever there may be events to drain. `undefined` stops that. */
  onEvents(listener: (() => void) | undefined): void {
    if (this.#listener) offSigio(this.#listener);
    this.#listener = listener;
    if (listener) onSigio(listener);
    // Node cannot poll this kind of descriptor, so the kernel is asked for a signal.
    fcntl(this.#fd, F_SETOWN, process.pid);
    fcntl(this.#fd, F_SETFL, O_NONBLOCK | (listener ? O_ASYNC : 0));
  }

  close(): void {
    if (this.#listener) offSigio(this.#listener);
    closeSync(this.#fd);
  }

  #read(): number {
    try {
      return readSync(this.#fd, records);
    } catch (error) {
      if (systemCodeOf(error) === 'EAGAIN') return 0;
      throw error;
    }
  }
}

const init = systemCall('int inotify_init1(int flags)');
const addWatch = systemCall('int inotify_add_watch(int fd, const char *path, uint32_t mask)');
const removeWatch = systemCall('int inotify_rm_watch(int fd, int watch)');
const fcntl = systemCall('int fcntl(int fd, int command, long argument)');

const [O_NONBLOCK, O_ASYNC, O_CLOEXEC] = [0o4000, 0o20000, 0o2000000];
const [F_SETFL, F_SETOWN] = [4, 8];
const IN_ONLYDIR = 0x100_0000;

const records = Buffer.alloc(65_536);
/** Offsets in `struct inotify_event`. */
const [LENGTH_AT, NAME_AT] = [12, 16];
