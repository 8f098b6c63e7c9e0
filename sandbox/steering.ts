// Git runs what its config and hooks name, later and outside any sandbox. Mounts protect these
// names, but no mount can keep a name free or a link in place.

import { mkdirSync, readlinkSync, symlinkSync, watch } from 'node:fs';
import { readIfPresent, textOf, toByteString } from '../files/ignore/bytes.js';
import { removeTree } from '../files/remove-tree.js';
import { DirectoryHandle } from '../linux/directory-handle.js';
import { toSystemPath } from '../linux/names.js';
import { writeWholeSync } from '../linux/write-whole.js';
import { statusAt } from './look.js';

export const STEERING = ['config', 'config.worktree', 'hooks', 'commondir', 'gitdir'];

/**
 * Says that the config and the hooks are in the git folder itself, as they are without the file.
 * libgit2, which Cargo and many editors use, takes a path for relative only if it starts with `./`.
 */
const OWN_FOLDER = './\n';

/** How many sandboxes have each git folder, as those of two work trees do. */
const users = new Map<string, number>();

/** The names in one git folder that steer git, as they were before a task. */
export class Steering {
  /** What each name that is a link holds. */
  readonly links = new Map<string, string>();

  readonly #place: string;
  /** A task can rename a folder above it, and leave a link to anywhere in its place. */
  readonly #folder: DirectoryHandle;
  readonly #free: readonly string[];
  readonly #hasPlaceholder: boolean;

  /** Call `restore` once. */
  constructor(place: string) {
    this.#place = place;
    this.#folder = DirectoryHandle.open(toSystemPath(place));
    this.#hasPlaceholder = this.#makeMountPoints();
    this.#free = STEERING.filter((name) => !this.#has(name));
    for (const name of STEERING) {
      const link = this.#linkAt(name);
      if (link !== undefined) this.links.set(name, link);
    }
    users.set(place, (users.get(place) ?? 0) + 1);
  }

  /** Calls `onRedirected` as soon as git would look elsewhere. Gives the way to stop. */
  watch(onRedirected: () => void): () => void {
    const isFree = this.#free.includes('commondir');
    if (!isFree && this.links.size === 0) return () => {};
    const watcher = watch(this.#folder.path, { persistent: false }, () => {
      if ((isFree && this.#has('commondir')) || this.#movedLinks().length > 0) onRedirected();
    });
    watcher.on('error', onRedirected);
    return () => watcher.close();
  }

  /** Says whether the task had changed any. */
  async restore(): Promise<boolean> {
    const others = (users.get(this.#place) ?? 1) - 1;
    if (others > 0) users.set(this.#place, others);
    else users.delete(this.#place);
    try {
      // The task may have closed the folder, to keep us from what it left there.
      const { mode } = this.#folder.modeAndSize();
      if ((mode & 0o700) !== 0o700) this.#folder.chmod(mode | 0o700);
      const taken = this.#free.filter((name) => this.#has(name));
      const moved = this.#movedLinks();
      // An empty file is a mount point of an agent's own sandbox.
      const isChanged = moved.length > 0 || taken.some((name) => !this.#isEmptyFile(name));
      for (const name of taken) await removeTree(this.#pathOf(name));
      for (const [name, link] of moved) {
        await removeTree(this.#pathOf(name));
        symlinkSync(link, this.#pathOf(name));
      }
      if (this.#hasPlaceholder && others === 0) await removeTree(this.#pathOf('commondir'));
      return isChanged;
    } finally {
      this.#folder.close();
    }
  }

  /**
   * Git takes its config and hooks from wherever a `commondir` file says, and an editor may run git
   * at any moment. Says whether there is a placeholder of that name, if only from a killed Bridge.
   */
  #makeMountPoints(): boolean {
    // Git dies of a `commondir` that is still empty.
    const options = { isNew: true, mode: 0o666, flush: 'nothing' } as const;
    const make = (name: string, content: string): void => {
      if (!this.#has(name)) writeWholeSync(this.#pathOf(name), content, options);
    };
    const read = (name: string): string => textOf(readIfPresent(toByteString(this.#pathOf(name))));
    const isOwnFolder = (): boolean => read('commondir') === OWN_FOLDER;
    try {
      if (!this.#has('commondir') || isOwnFolder()) {
        if (!this.#has('hooks')) mkdirSync(this.#pathOf('hooks'));
        make('config', '');
        // With such a file, git would take a reftable for two, and lock itself out.
        if (!this.#has('reftable')) make('commondir', OWN_FOLDER);
      }
      const config = read('config') || read('../../config');
      if (/^\s*worktreeConfig\b/im.test(config)) make('config.worktree', '');
    } catch {
      // What a task then makes is taken back after it.
    }
    return isOwnFolder();
  }

  #movedLinks(): [name: string, link: string][] {
    return [...this.links].filter(([name, link]) => this.#linkAt(name) !== link);
  }

  #pathOf(name: string): string {
    return `${this.#folder.path}/${name}`;
  }

  #has(name: string): boolean {
    return statusAt(this.#pathOf(name)) !== undefined;
  }

  #isEmptyFile(name: string): boolean {
    const status = statusAt(this.#pathOf(name));
    return status?.isFile() === true && status.size === 0;
  }

  #linkAt(name: string): string | undefined {
    const path = this.#pathOf(name);
    return statusAt(path)?.isSymbolicLink() ? readlinkSync(path) : undefined;
  }
}
