// A mask is a mount on one file. It falls off when the owner's editor saves that file by renaming
// another over it, and a new file has none. So the masks of a running sandbox are added to.

import { join } from 'node:path';
import pLimit from 'p-limit';
import { isInside } from '../leases/is-inside.js';
import { MountNamespace, type MountPrograms } from '../linux/mount-namespace.js';
import { foldersAbove, statusAt } from './look.js';
import { coverFor, STAGE_AT } from './stage.js';
import type { Shown } from './workdir.js';

const AT_ONCE = 4;
const TRIES = 3;

export class LateMasks {
  readonly #programs: MountPrograms;
  readonly #onExposed: () => void;
  readonly #limit = pLimit(AT_ONCE);
  readonly #pinned = new Set<string>();
  readonly #work = new Set<Promise<unknown>>();
  #enter: (namespace: MountNamespace | undefined) => void = () => {};
  readonly #namespace = new Promise<MountNamespace | undefined>((resolve) => {
    this.#enter = resolve;
  });

  /** `onExposed` is called if a denied file could not be hidden. */
  constructor(programs: MountPrograms, onExposed: () => void) {
    this.#programs = programs;
    this.#onExposed = onExposed;
  }

  /**
   * Call it once the sandbox runs. With `isShared`, later mounts reach the sandboxes that start
   * inside it from now on.
   */
  start(pid: number | undefined, isShared: boolean): void {
    const namespace = pid === undefined ? undefined : this.#open(pid);
    this.#enter(namespace);
    if (isShared) this.#run(async (inside) => inside.mount(['--make-rshared', '/']));
  }

  /** With `pinsFolders`, the folders above the entry can no longer be renamed. */
  hide({ at, place, mount }: Shown, pinsFolders: boolean): void {
    this.#run(async (inside) => {
      if (!(await cover(inside, at, place))) return false;
      const folders = pinsFolders ? foldersAbove(at).reverse() : [];
      for (const folder of folders) {
        if (folder === mount.at || !isInside(folder, mount.at) || this.#pinned.has(folder))
          continue;
        this.#pinned.add(folder);
        await inside.mount(['--rbind', folder, folder]);
      }
      return true;
    });
  }

  async close(): Promise<void> {
    this.#enter(undefined);
    await Promise.all(this.#work);
    (await this.#namespace)?.close();
  }

  #open(pid: number): MountNamespace | undefined {
    try {
      return new MountNamespace(pid, this.#programs);
    } catch {
      // A process that is ending has no namespace. Any other must not go on unwatched.
      if (statusAt(`/proc/${pid}/root/`)) this.#onExposed();
      return undefined;
    }
  }

  #run(step: (inside: MountNamespace) => Promise<boolean>): void {
    const work = this.#limit(async () => {
      const inside = await this.#namespace;
      if (inside && !(await step(inside))) this.#onExposed();
    })
      .catch(this.#onExposed)
      .finally(() => this.#work.delete(work));
    this.#work.add(work);
  }
}

/** A mount fails if its file is replaced at that moment. One that has gone needs no mask. */
async function cover(inside: MountNamespace, at: string, place: string): Promise<boolean> {
  for (let tries = 0; tries < TRIES; tries++) {
    const name = coverFor(place);
    if (!name || (await inside.mount(['--bind', join(STAGE_AT, name), at]))) return true;
  }
  return coverFor(place) === undefined;
}
