// A mask is a mount on one file. It falls off when the owner's editor saves that file by renaming
// another over it, and a new file has none. So the masks of a running sandbox are added to.

import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { foldersAbove, isInside } from '../leases/is-inside.js';
import { MountNamespace, type MountPrograms } from '../linux/mount-namespace.js';
import { statusAt } from './look.js';
import { coverFor, STAGE_AT } from './stage.js';
import type { Masks, Shown } from './workdir.js';

const AT_ONCE = 4;
const TRIES = 3;

export class LateMasks {
  readonly #programs: MountPrograms;
  readonly #onExposed: () => void;
  readonly #limit = pLimit(AT_ONCE);
  readonly #pinned = new Set<string>();
  /** The stage's entry that each path had at the start. */
  readonly #first = new Map<string, string>();
  #isClosed = false;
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

  /** A tracked file that is saved gets its staged content back, so that git sees no change. */
  reuse({ mounts, secret }: Masks): void {
    for (const mask of mounts) if ('from' in mask) this.#first.set(mask.at, basename(mask.from));
    for (const folder of secret.flatMap(({ at }) => foldersAbove(at))) this.#pinned.add(folder);
  }

  makeReadOnly(at: string, place: string): void {
    // A namespace of a user's own may not drop the other two flags.
    const words = ['--bind', '--options=ro,nosuid,nodev', at, at];
    this.#run((inside) => mountWhile(inside, () => statusAt(place)?.isFile() && words));
  }

  /** The folders above the entry can then no longer be renamed. */
  hide({ at, place, mount }: Shown): void {
    this.#run(async (inside) => {
      const covered = await mountWhile(inside, (tries) => {
        const cover = coverFor(place);
        const name = cover && ((tries === 0 && this.#first.get(at)) || cover);
        return name !== undefined && ['--bind', join(STAGE_AT, name), at];
      });
      if (!covered) return false;
      for (const folder of foldersAbove(at).reverse()) {
        if (folder === mount.at || !isInside(folder, mount.at) || this.#pinned.has(folder))
          continue;
        this.#pinned.add(folder);
        await inside.mount(['--rbind', folder, folder]);
      }
      return true;
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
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
      if (inside && !this.#isClosed && !(await step(inside))) this.#onExposed();
    })
      .catch(this.#onExposed)
      .finally(() => this.#work.delete(work));
    this.#work.add(work);
  }
}

/** A mount fails if its file is replaced at that moment. `wordsFor` gives none once the file has gone. */
async function mountWhile(
  inside: MountNamespace,
  wordsFor: (tries: number) => readonly string[] | false | undefined,
): Promise<boolean> {
  for (let tries = 0; tries < TRIES; tries++) {
    const words = wordsFor(tries);
    if (!words || (await inside.mount(words))) return true;
  }
  return !wordsFor(TRIES);
}
