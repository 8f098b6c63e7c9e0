import {
  accessSync,
  type BigIntStats,
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  openSync,
  readFileSync,
  readSync,
} from 'node:fs';
import { descriptorPath } from './descriptors.js';
import { systemCall } from './libc.js';
import { spellPath } from './names.js';

export interface ModeAndSize {
  readonly mode: number;
  readonly size: number;
}

/**
 * An open file, directory, link or device. Every method acts on that same object, even if its name
 * has since been given to another. Whoever opens a handle closes it.
 */
export class Handle {
  /** It can be read from only if the handle came from `openForReading`. */
  readonly fd: number;

  constructor(fd: number) {
    this.fd = fd;
  }

  /** Cheaper than `stat`, whose exact times few callers need. */
  modeAndSize(): ModeAndSize {
    return fstatSync(this.fd);
  }

  stat(): BigIntStats {
    return fstatSync(this.fd, { bigint: true });
  }

  /** Throws unless this user has the rights in `mode`, such as `constants.W_OK`. */
  assertAccess(mode: number): void {
    accessSync(descriptorPath(this.fd), mode);
  }

  chmod(mode: number): void {
    chmodSync(descriptorPath(this.fd), mode);
  }

  /** A second handle on the same object. Check first that it is a regular file. */
  openForReading(): Handle {
    return new Handle(openSync(descriptorPath(this.fd), constants.O_RDONLY | constants.O_NONBLOCK));
  }

  /** Check first that it is a regular file. */
  readAll(): Buffer {
    return readFileSync(descriptorPath(this.fd));
  }

  /** What a symbolic link holds, as `names.ts` spells it. Check first that it is a link. */
  readLink(): string {
    const target = Buffer.allocUnsafe(PATH_MAX);
    return spellPath(target.subarray(0, readlinkat(this.fd, '', target, PATH_MAX)));
  }

  close(): void {
    closeSync(this.fd);
  }
}

/** A handle that was opened for reading at once, and so need not be opened again. */
export class ReadableHandle extends Handle {
  /** As `readAll`, and quicker if the file still has `likelySize`. */
  readAbout(likelySize: number): Buffer {
    // Asks for one byte more. If that byte does not come, the file ends there and one read is
    // enough.
    const bytes = Buffer.allocUnsafe(likelySize + 1);
    const hasThatSize = readSync(this.fd, bytes, 0, bytes.length, 0) === likelySize;
    return hasThatSize ? bytes.subarray(0, likelySize) : this.readAll();
  }
}

/** Closes the handle after a piece of synchronous work. */
export function closing<Opened extends Handle, T>(handle: Opened, work: (opened: Opened) => T): T {
  try {
    return work(handle);
  } finally {
    handle.close();
  }
}

const readlinkat = systemCall('long readlinkat(int dirfd, str path, void *buffer, size_t size)');
const PATH_MAX = 4096;
