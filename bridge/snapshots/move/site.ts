import { systemCodeOf } from '../../../contract/errors.js';
import type { Log } from '../../../contract/log.js';
import { openDirectory } from '../../../files/open.js';
import { DirectoryHandle } from '../../../linux/directory-handle.js';
import type { Folder } from '../../../settings/settings.js';
import type { Objects } from '../objects.js';
import type { Side } from '../tree.js';

/** One path of a move: what should be there now, and what is to be there instead. */
export interface Step {
  readonly path: string;
  readonly from?: Side;
  readonly to?: Side;
}

/** Where a move takes place. */
export interface Site {
  readonly folder: Folder;
  readonly objects: Objects;
  readonly log: Log;
  /** A path as an error may give it, since a move also writes where the caller may not look. */
  readonly show: (path: string) => string;
}

/** Opens the directories of a folder, through no link. The last one stays open for the next step. */
export class Directories {
  readonly #root: DirectoryHandle;
  #last: { path: string; handle: DirectoryHandle } | undefined;

  constructor(folder: Folder) {
    this.#root = openDirectory(folder, '').handle;
  }

  /** The handle is valid until the next call. */
  open(path: string): DirectoryHandle {
    if (path === '') return this.#root;
    if (this.#last?.path === path) return this.#last.handle;
    this.#closeLast();
    const handle = DirectoryHandle.from(this.#root.openBeneath(path));
    this.#last = { path, handle };
    if (handle.stat().isDirectory()) return handle;
    this.#closeLast();
    throw Object.assign(new Error('not a directory'), { code: 'ENOTDIR' });
  }

  close(): void {
    this.#closeLast();
    this.#root.close();
  }

  #closeLast(): void {
    this.#last?.handle.close();
    this.#last = undefined;
  }
}

export async function withDirectories<T>(
  { folder }: Site,
  work: (directories: Directories) => Promise<T>,
): Promise<T> {
  const directories = new Directories(folder);
  try {
    return await work(directories);
  } finally {
    directories.close();
  }
}

/** Below a file or a link there is nothing, which is so wherever one has replaced a directory. */
export function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ELOOP'].includes(systemCodeOf(error) ?? '')) return undefined;
    throw error;
  }
}
