import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isWithin } from '../files/path.js';
import { type Entry, walk } from '../files/walk.js';
import { isInside } from '../leases/is-inside.js';
import { IN, Inotify, type WatchEvent } from '../linux/inotify.js';
import { toSystemPath } from '../linux/names.js';
import { ABSENT } from '../linux/unless.js';
import { statusAt } from './look.js';

/** Paths are from the root of the index. */
export interface IndexRules {
  isDenied(path: string): boolean;
  /** Whether to list it among the `settings`. */
  isSettings(path: string): boolean;
  /** Whether to leave a directory unread. */
  isPassedOver(path: string): boolean;
}

export type DeniedListener = (path: string) => void;

const DONT_FOLLOW = 0x200_0000;
const NAMES_CHANGE = IN.CREATE | IN.DELETE | IN.MOVED_FROM | IN.MOVED_TO | DONT_FOLLOW;

/**
 * Where a tree has denied files and settings. After one walk the kernel's events keep it current,
 * which is how a file that the owner saves is noticed, and why a later task needs no walk.
 */
export class TreeIndex {
  /** A denied directory stands for all that it holds. An empty one is not listed, nor is a link. */
  readonly denied = new Set<string>();
  readonly settings = new Set<string>();
  /** Directories that could not be read. Their owner could open them again. */
  readonly unreadable = new Set<string>();

  readonly #root: string;
  readonly #rules: IndexRules;
  readonly #inotify = new Inotify();
  readonly #watched = new Map<number, string>();
  readonly #listeners = new Map<DeniedListener, (error: unknown) => void>();
  /** The state that the last whole walk began in. Absent if events cannot be trusted. */
  #walkedAs: string | undefined;
  #work: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(root: string, rules: IndexRules) {
    this.#root = root;
    this.#rules = rules;
  }

  /** Resolves once the lists hold all that happened before the call. */
  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#takeEvents();
      const state = stateOf(this.#root);
      if (state === undefined || state !== this.#walkedAs || this.unreadable.size > 0) {
        await this.#walkAll();
        this.#walkedAs = state;
      }
    });
  }

  /** Reports each denied path that appears. After `onLost`, some may be missed. Gives the way to stop. */
  listen(listener: DeniedListener, onLost: (error: unknown) => void): () => void {
    this.#listeners.set(listener, onLost);
    this.#inotify.onEvents(this.#onEvents);
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) this.#inotify.onEvents(undefined);
    };
  }

  close(): void {
    this.#isClosed = true;
    this.#inotify.onEvents(undefined);
    void this.#work.then(() => this.#inotify.close());
  }

  readonly #onEvents = (): void => {
    this.#inTurn(() => this.#takeEvents()).catch((error: unknown) => {
      for (const onLost of this.#listeners.values()) onLost(error);
    });
  };

  #inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.#work.then(() => (this.#isClosed ? undefined : step()));
    this.#work = done.catch(() => (this.#walkedAs = undefined));
    return done;
  }

  async #takeEvents(): Promise<void> {
    for (const event of this.#inotify.drain()) {
      if (event.mask & IN.Q_OVERFLOW) return this.#walkAll();
      const directory = this.#take(event);
      // A directory that has gone again has an event of its own for that.
      if (directory)
        await this.#walk(directory).catch((error) => this.#unlessGone(directory, error));
    }
  }

  /** Gives a new directory that is to be walked. */
  #take({ watch, mask, name }: WatchEvent): string | undefined {
    if (mask & IN.IGNORED) this.#watched.delete(watch);
    const parent = this.#watched.get(watch);
    if (parent === undefined || name === '') return undefined;
    const path = join(parent, name);
    if (mask & (IN.DELETE | IN.MOVED_FROM)) {
      this.#forget(path, mask);
      return undefined;
    }
    return this.#note({ name, path, type: mask & IN.ISDIR ? 'directory' : 'file' })
      ? path
      : undefined;
  }

  #forget(path: string, mask: number): void {
    for (const list of [this.denied, this.settings]) {
      for (const each of list) if (isWithin(each, path)) list.delete(each);
    }
    if (!(mask & IN.ISDIR && mask & IN.MOVED_FROM)) return;
    for (const [watch, each] of this.#watched) {
      if (!isWithin(each, path)) continue;
      this.#watched.delete(watch);
      this.#inotify.remove(watch);
    }
  }

  /** Lists an entry where it belongs. Says whether it is a directory to be walked. */
  #note({ path, type }: Entry): boolean {
    const rules = this.#rules;
    if (rules.isSettings(path)) this.settings.add(path);
    if (rules.isDenied(path)) {
      const parent = dirname(path);
      const isInDenied = parent !== '.' && rules.isDenied(parent);
      if (isInDenied && this.denied.has(parent)) return false;
      if (isInDenied || type !== 'directory') {
        this.#deny(isInDenied ? parent : path);
        return false;
      }
    }
    return type === 'directory' && basename(path) !== '.git' && !rules.isPassedOver(path);
  }

  #deny(path: string): void {
    if (statusAt(join(this.#root, path))?.isSymbolicLink()) return;
    this.denied.add(path);
    for (const listener of this.#listeners.keys()) listener(path);
  }

  async #walkAll(): Promise<void> {
    for (const list of [this.denied, this.settings, this.unreadable]) list.clear();
    await this.#walk('');
  }

  /** A directory is watched before it is read, so that no entry falls between the two. */
  async #walk(start: string): Promise<void> {
    this.#watch(start);
    await walk(
      this.#root,
      {
        select: (entry) => this.#note(entry),
        visit: ({ path }) => {
          this.#watch(path);
          return undefined;
        },
        onUnreadable: (path) => this.unreadable.add(path),
      },
      { start },
    );
  }

  #watch(path: string): void {
    try {
      this.#watched.set(
        this.#inotify.add(toSystemPath(join(this.#root, path)), NAMES_CHANGE),
        path,
      );
    } catch (error) {
      this.#unlessGone(path, error);
    }
  }

  #unlessGone(path: string, error: unknown): void {
    const code = (error as NodeJS.ErrnoException).code ?? '';
    if (code === 'EACCES') this.unreadable.add(path);
    else if (!ABSENT.includes(code)) throw error;
  }
}

/** On these, the kernel sees every change. On NFS or FUSE it sees only this machine's. */
const LOCAL = /^(?:ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|tmpfs|overlay|rootfs)$/;

/** Changes if the root is replaced, or something is mounted in it. `undefined` on other file systems. */
function stateOf(root: string): string | undefined {
  const mounts = readFileSync('/proc/self/mountinfo', 'utf8')
    .split('\n')
    .map((line) => ({
      line,
      at: unescape(line.split(' ')[4] ?? ''),
      type: / - (\S+)/.exec(line)?.[1],
    }))
    .filter(({ type }) => type !== undefined);
  const above = mounts
    .filter(({ at }) => isInside(root, at))
    .sort((a, b) => a.at.length - b.at.length);
  const used = [...above.slice(-1), ...mounts.filter(({ at }) => isInside(at, root))];
  if (!used.every(({ type = '' }) => LOCAL.test(type))) return undefined;
  const status = statusAt(root);
  return [status?.ino, status?.birthtimeMs, ...used.map(({ line }) => line)].join('\n');
}

const unescape = (path: string): string =>
  path.replaceAll(/\\(\d{3})/g, (_, octal: string) =>
    String.fromCharCode(Number.parseInt(octal, 8)),
  );
