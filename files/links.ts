import type { Folder } from '../settings/settings.js';
import { hasCode, pathError } from './errors.js';
import { type Refusal, refusalOf } from './filters.js';
import { openEntry, withOpened } from './open.js';
import { Pacer } from './pacer.js';
import { joinPath, parentOf } from './path.js';

/**
 * Works out where the symbolic links in one path lead. It only names that place. The caller then
 * opens the name with no link allowed, so a link that changes meanwhile cannot redirect the call.
 */
export class LinkResolver {
  readonly #folder: Folder;
  readonly #pacer = new Pacer();
  #followed = 0;

  constructor(folder: Folder) {
    this.#folder = folder;
  }

  get hasFollowed(): boolean {
    return this.#followed > 0;
  }

  /**
   * The real path of an entry whose parents are real directories. Every step on the way must be in
   * the folder and pass its filters. An error names the entry, and never a target.
   */
  async resolve(entry: string): Promise<string> {
    try {
      return await this.#follow(entry, entry);
    } catch (error) {
      if (!hasCode(error, 'PATH_NOT_FOUND') && !hasCode(error, 'NOT_A_DIRECTORY')) throw error;
      throw this.#refusal(entry, 'leads to nothing.');
    }
  }

  async #follow(path: string, entry: string): Promise<string> {
    const target = await withOpened(openEntry, this.#folder, path, async ({ handle, stats }) =>
      stats.isSymbolicLink() ? handle.readLink() : undefined,
    );
    if (target === undefined) return path;
    if (++this.#followed > MAX_LINKS) throw this.#refusal(entry, 'leads through too many others.');

    const root = this.#folder.root.replace(/\/?$/, '/');
    const isAbsolute = target.startsWith('/');
    if (isAbsolute && !`${target}/`.startsWith(root)) throw this.#refusal(entry, OUTSIDE);

    let reached = isAbsolute ? '' : parentOf(path);
    for (const name of target.slice(isAbsolute ? root.length : 0).split('/')) {
      if (this.#pacer.due) await this.#pacer.rest();
      if (name === '..') {
        if (reached === '') throw this.#refusal(entry, OUTSIDE);
        reached = parentOf(reached);
      } else if (name !== '' && name !== '.') {
        // The filters come before the disk, so that no answer tells whether a filtered name exists.
        const filter = refusalOf(this.#folder, joinPath(reached, name));
        if (filter) throw this.#refusal(entry, FILTERED[filter]);
        reached = await this.#follow(joinPath(reached, name), entry);
      }
    }
    return reached;
  }

  #refusal(entry: string, why: string): Error {
    return pathError('SYMLINK_NOT_ALLOWED', this.#folder, entry, `is a symbolic link that ${why}`);
  }
}

/** The kernel's own limit for one path. */
const MAX_LINKS = 40;

const OUTSIDE = 'leaves the workdir, so no tool follows it.';

const FILTERED: Readonly<Record<Refusal, string>> = {
  RESERVED_PATH: 'leads to a path that is reserved for the server itself.',
  HIDDEN_PATH_NOT_ALLOWED:
    'leads to a hidden path. Only the person at the server can allow dotfiles.',
  DENIED_PATH:
    "leads to a path on the server's deny list. Only the person at the server can change that.",
};
