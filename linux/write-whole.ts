// The one way to write a file whole. The content goes to a draft in the same folder, which then
// takes the file's name. A reader, or a start after a kill, finds the old file or the new one.
import { randomBytes } from 'node:crypto';
import {
  type BigIntStats,
  closeSync,
  constants,
  fstatSync,
  fsync,
  fsyncSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  unlinkSync,
  writeFile,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { tryLock } from './flock.js';
import { type SystemPath, toSystemPath } from './names.js';
import { renameWithoutReplacing } from './rename.js';

export type Content = string | Uint8Array | AsyncIterable<Uint8Array>;

export interface WriteOptions {
  /** The umask applies. By default only this user may read the file. */
  readonly mode?: number;
  /** Fails with `EEXIST` if anything has the name. */
  readonly isNew?: boolean;
  /**
   * What a power cut must not harm. With `content`, the default, the file is whole afterwards, but
   * may be the old one. With `name`, it is the new one.
   */
  readonly flush?: 'nothing' | 'content' | 'name';
  /** Sets the draft's owner or mode. It runs after the write, which would clear a setuid bit. */
  prepare?(fd: number): void;
}

export interface AsyncWriteOptions extends WriteOptions {
  /** Runs when only the rename is left to do. If it fails, the file stays as it is. */
  beforeRename?(): Promise<void> | void;
}

/** `path` is spelled as in `names.ts`. A link there is replaced. A failure leaves no draft. */
export function writeWholeSync(
  path: string,
  content: string | Uint8Array,
  options: WriteOptions = {},
): BigIntStats {
  const draft = new Draft(path, options);
  try {
    writeFileSync(draft.fd, content);
    options.prepare?.(draft.fd);
    if (options.flush !== 'nothing') fsyncSync(draft.fd);
    return draft.rename();
  } finally {
    draft.close();
  }
}

/** As `writeWholeSync`, for a stream, or where other calls must not wait for the disk. */
export async function writeWhole(
  path: string,
  content: Content,
  options: AsyncWriteOptions = {},
): Promise<BigIntStats> {
  const draft = new Draft(path, options);
  try {
    const isOnePiece = typeof content === 'string' || content instanceof Uint8Array;
    for await (const piece of isOnePiece ? [content] : content) await append(draft.fd, piece);
    options.prepare?.(draft.fd);
    if (options.flush !== 'nothing') await flushFile(draft.fd);
    await options.beforeRename?.();
    return draft.rename();
  } finally {
    draft.close();
  }
}

const append = promisify(writeFile);
const flushFile = promisify(fsync);

/** A draft is locked while its writer lives, which is how an abandoned draft is recognised. */
export class Draft {
  readonly fd: number;
  readonly #path: SystemPath;
  readonly #target: string;
  readonly #options: WriteOptions;
  #isRenamed = false;

  constructor(target: string, options: WriteOptions) {
    this.#target = target;
    this.#options = options;
    this.#path = toSystemPath(`${dirname(target)}/.serverfs-tmp-${randomBytes(8).toString('hex')}`);
    this.fd = openSync(this.#path, 'wx', options.mode ?? 0o600);
    tryLockDraft(this.fd);
  }

  rename(): BigIntStats {
    const rename = this.#options.isNew ? renameWithoutReplacing : renameSync;
    rename(this.#path, toSystemPath(this.#target));
    this.#isRenamed = true;
    if (this.#options.flush === 'name') flushFolder(dirname(this.#target));
    return fstatSync(this.fd, { bigint: true });
  }

  close(): void {
    try {
      if (!this.#isRenamed) rmSync(this.#path, { force: true });
    } finally {
      closeSync(this.fd);
    }
  }
}

/** Waits until the names that were added to a folder, or removed from it, are on disk. */
export function flushFolder(folder: string): void {
  const fd = openSync(toSystemPath(folder), 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

export const isDraftName = (name: string): boolean => /^\.serverfs-tmp-[0-9a-f]{16}$/.test(name);

/** Removes the drafts that killed writers left in a folder, and counts its entries. Never fails. */
export function removeAbandonedDrafts(folder: string, graceMs = LOCK_GRACE_MS): number {
  try {
    const names = readdirSync(folder);
    for (const name of names.filter(isDraftName)) removeIfAbandoned(join(folder, name), graceMs);
    return names.length;
  } catch {
    // A folder that is missing has no drafts, and one that is closed will fail the next write.
    return 0;
  }
}

const LOCK_GRACE_MS = 60_000;

function removeIfAbandoned(draft: string, graceMs: number): void {
  let fd: number | undefined;
  try {
    fd = openSync(draft, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const { size, mtimeMs } = fstatSync(fd);
    // A writer locks before its first byte, so only a new, empty draft may be about to be locked.
    const mayBeStarting = size === 0 && graceMs > 0 && Date.now() - mtimeMs < graceMs;
    if (!mayBeStarting && tryLockDraft(fd)) unlinkSync(draft);
  } catch {
    // The draft is another user's, or has just been renamed.
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Where a file system has no locks, writes go ahead and no draft is removed. */
function tryLockDraft(fd: number): boolean {
  try {
    return tryLock(fd);
  } catch {
    return false;
  }
}
