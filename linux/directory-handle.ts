import { constants, type Dir, opendirSync, openSync, readdirSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { descriptorPath, O_PATH } from './descriptors.js';
import { Handle } from './handle.js';
import { openBeneath } from './open-beneath.js';
import { type Status, statusAt } from './statx.js';

const { O_DIRECTORY, O_NOFOLLOW } = constants;

/** An open directory. No method follows a symbolic link that it finds in there. */
export class DirectoryHandle extends Handle {
  /** Fails if the last name in `path` is a symbolic link, unless `followLink` is set. */
  static open(path: string, { followLink = false } = {}): DirectoryHandle {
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

  /** Opens one entry of any type. A link is opened itself. */
  openEntry(name: string): Handle {
    return new Handle(openSync(this.pathOf(name), O_PATH | O_NOFOLLOW));
  }

  /** Needs no permission on the subdirectory. */
  openSubdirectory(name: string): DirectoryHandle {
    return DirectoryHandle.open(this.pathOf(name));
  }

  /** Fails if this user may not list the subdirectory. */
  openReadableSubdirectory(name: string): DirectoryHandle {
    return new DirectoryHandle(openSync(this.pathOf(name), O_DIRECTORY | O_NOFOLLOW));
  }

  /**
   * A short path to one entry, which is valid until the handle closes. The entry may be a link, so
   * give the path only to calls that do not follow one, such as `lstat`, `rename` and `unlink`.
   */
  pathOf(name: string): string {
    return `${descriptorPath(this.fd)}/${name}`;
  }

  statusOf(name: string): Status {
    return statusAt(this.fd, name);
  }

  names(): string[] {
    return readdirSync(descriptorPath(this.fd));
  }

  /** For a directory too large to read in one step. The caller closes the reader. */
  openReader(bufferSize: number): Dir {
    return opendirSync(descriptorPath(this.fd), { bufferSize });
  }

  /** Waits until changes to the directory's entries are on disk. */
  async sync(): Promise<void> {
    const directory = await open(descriptorPath(this.fd));
    try {
      await directory.sync();
    } finally {
      await directory.close();
    }
  }
}
