import { closeSync, constants, openSync, readdirSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { descriptorPath, O_PATH } from './descriptors.js';
import { type DirectoryEntry, readEntries } from './directory-entries.js';
import { closing, Handle, ReadableHandle } from './handle.js';
import { type SystemPath, spellPath, toSystemPath } from './names.js';
import { createIn, openBeneath } from './open-beneath.js';
import type { Status } from './status.js';
import { statusAt } from './statx.js';

const { O_DIRECTORY, O_NOFOLLOW } = constants;

/**
 * An open directory. No method follows a symbolic link that it finds in there. Every method takes
 * and gives names as `names.ts` spells them.
 */
export class DirectoryHandle extends Handle {
  /** Fails if the last name in `path` is a symbolic link, unless `followLink` is set. */
  static open(path: SystemPath, { followLink = false } = {}): DirectoryHandle {
    return new DirectoryHandle(
      openSync(path, O_PATH | O_DIRECTORY | (followLink ? 0 : O_NOFOLLOW)),
    );
  }

  /** Takes over a handle, so close only one of the two. If it is no directory, its methods fail. */
  static from(handle: Handle): DirectoryHandle {
    return new DirectoryHandle(handle.fd);
  }

  /** Opens what is at a relative path. A final link is opened itself, and any other is `ELOOP`. */
  openBeneath(path: string): Handle {
    return new Handle(openBeneath(this.fd, path));
  }

  /** As `openBeneath`, for a directory. The empty path is this one. */
  openDirectoryBeneath(path: string): DirectoryHandle {
    return new DirectoryHandle(openBeneath(this.fd, path || '.'));
  }

  /** Opens the directory that holds `path`, through no link, for synchronous work. `''` is `.` here. */
  inParentOf<T>(path: string, work: (parent: DirectoryHandle, name: string) => T): T {
    return closing(this.openDirectoryBeneath(dirname(path)), (parent) =>
      work(parent, basename(path) || '.'),
    );
  }

  /** As `openBeneath`, for a directory that this user may list. */
  openReadableBeneath(path: string): DirectoryHandle {
    return new DirectoryHandle(openBeneath(this.fd, path, 'listing'));
  }

  /** As `openBeneath`, for what a listing has just shown as a regular file. Check that it still is. */
  openListedFile(name: string): ReadableHandle {
    return new ReadableHandle(openBeneath(this.fd, name, 'reading'));
  }

  /** Fails if anything has that name, even a link. The umask applies to `mode`. */
  createFile(name: string, bytes: Buffer, mode: number): void {
    const fd = createIn(this.fd, name, mode);
    try {
      writeFileSync(fd, bytes);
    } finally {
      closeSync(fd);
    }
  }

  override openForReading(): DirectoryHandle {
    return new DirectoryHandle(openSync(this.path, O_DIRECTORY));
  }

  /** Opens one entry of any type. A link is opened itself. */
  openEntry(name: string): Handle {
    return new Handle(openSync(this.pathOf(name), O_PATH | O_NOFOLLOW));
  }

  /** Needs no permission on the subdirectory. */
  openSubdirectory(name: string): DirectoryHandle {
    return DirectoryHandle.open(this.pathOf(name));
  }

  /**
   * A short path to one entry, which is valid until the handle closes. The entry may be a link, so
   * give the path only to calls that do not follow one, such as `lstat`, `rename` and `unlink`.
   */
  pathOf(name: string): SystemPath {
    return toSystemPath(`${this.path}/${name}`);
  }

  /** A short path to the directory itself, which is valid until the handle closes. */
  get path(): string {
    return descriptorPath(this.fd);
  }

  statusOf(name: string): Status {
    return statusAt(this.fd, name);
  }

  /** As `statusOf`, for a path with no link on the way. */
  statusBeneath(path: string): Status {
    return this.inParentOf(path, (parent, name) => parent.statusOf(name));
  }

  names(): string[] {
    const names = readdirSync(this.path);
    // Buffers are slower than strings, and few directories need them.
    if (!names.some((name) => name.includes('\uFFFD'))) return names;
    return readdirSync(this.path, 'buffer').map(spellPath);
  }

  /** The next few hundred entries, or `undefined` after the last. The handle must be readable. */
  nextEntries(): DirectoryEntry[] | undefined {
    return readEntries(this.fd);
  }

  /** Waits until changes to the directory's entries are on disk. */
  async sync(): Promise<void> {
    const directory = await open(this.path);
    try {
      await directory.sync();
    } finally {
      await directory.close();
    }
  }
}
