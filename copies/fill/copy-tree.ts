import { constants, fstatSync, mkdirSync, statSync } from 'node:fs';
import { copyFile, utimes } from 'node:fs/promises';
import { dirname } from 'node:path';
import { unlessUnreadable } from '../../files/ignore/bytes.js';
import {
  type Directory,
  type Entry,
  type Next,
  statusOf,
  type Walker,
  walk,
} from '../../files/walk.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import type { ReadableHandle } from '../../linux/handle.js';
import { pathBytes, toSystemPath } from '../../linux/names.js';
import { TreeWriter } from './tree-writer.js';

/** `hollow` makes an empty file or folder, for a mount to cover. */
export type Treatment = 'copy' | 'hollow' | 'leave';

export interface TreeOrder<State> {
  readonly from: string;
  /** Stands for `from`. Nothing that is copied may be there yet. */
  readonly to: string;
  /** The only folder to copy, from `from`. */
  readonly start?: string;
  readonly signal: AbortSignal;
  readonly enter?: Walker<State>['enter'];
  choose?(entry: Entry, directory: Directory<State>): Treatment | Promise<Treatment>;
  /** Hears of each entry's size before it is written, and throws if there is no room. */
  spend?(bytes: number): void;
  /** Hears of each small file and link, which spares a snapshot reading it again. */
  onContent?(path: string, bytes: Buffer, directory: Directory<State>): void;
  onUnreadable?(path: string): void;
}

/** A larger file is copied by the kernel, which shares its blocks where the file system can. */
const LARGE_BYTES = 2 ** 20;

/** Copies files, links and folders with their permissions and times. It follows no link. */
export async function copyTree<State = void>(order: TreeOrder<State>): Promise<void> {
  const { from, to, start = '', signal } = order;
  mkdirSync(toSystemPath(`${to}/${start}`), { recursive: true });
  const writer = new TreeWriter(statSync(toSystemPath(`${to}/${start}`)).mode & 0o777);

  function copy(entry: Entry, directory: Directory<State>, how: Treatment): Next | Promise<Next> {
    if (how === 'leave' || entry.type === 'other') return 'skip';
    const path = `${to}/${entry.path}`;
    if (entry.type === 'file' && how === 'copy') return copyFileEntry(entry, directory, path);
    const status = statusOf(entry, directory);
    const target = entry.type === 'link' ? readLink(entry, directory) : Buffer.alloc(0);
    if (!status || !target) return 'skip';
    order.spend?.(1);
    if (entry.type === 'link') order.onContent?.(entry.path, target, directory);
    const { mode, modifiedAt } = status;
    const item = {
      kind: entry.type,
      path,
      size: target.length,
      permissions: mode & 0o7777,
      modifiedAt,
    };
    const next = how === 'hollow' ? 'skip' : undefined;
    return writer.add(item, target)?.then(() => next) ?? next;
  }

  function copyFileEntry(
    entry: Entry,
    directory: Directory<State>,
    path: string,
  ): Next | Promise<Next> {
    const file = unlessUnreadable(() => directory.handle.openListedFile(entry.name));
    if (!file) {
      order.onUnreadable?.(entry.path);
      return undefined;
    }
    let large: Promise<undefined> | undefined;
    try {
      const { mode, size, mtimeMs: modifiedAt } = fstatSync(file.fd);
      if ((mode & constants.S_IFMT) !== constants.S_IFREG) return undefined;
      order.spend?.(size);
      if (size > LARGE_BYTES) {
        large = copyLarge(file, path, modifiedAt);
        return large;
      }
      const bytes = file.readAbout(size);
      order.onContent?.(entry.path, bytes, directory);
      const permissions = mode & 0o7777;
      return writer.add({ kind: 'file', path, size: bytes.length, permissions, modifiedAt }, bytes);
    } finally {
      if (!large) file.close();
    }
  }

  const walker: Walker<State> = {
    enter: order.enter,
    visit(entry, directory) {
      const how = order.choose?.(entry, directory) ?? 'copy';
      if (typeof how === 'string') return copy(entry, directory, how);
      return how.then((chosen) => copy(entry, directory, chosen));
    },
    onUnreadable: (path) => order.onUnreadable?.(path),
  };
  try {
    await walk(from, walker, { start, signal });
    await writer.finish();
  } finally {
    await writer.close();
  }
}

function readLink({ name }: Entry, { handle }: Directory<unknown>): Buffer | undefined {
  const link = unlessUnreadable(() => handle.openEntry(name));
  try {
    return link?.stat().isSymbolicLink() ? pathBytes(link.readLink()) : undefined;
  } finally {
    link?.close();
  }
}

/** Closes `file`. */
async function copyLarge(file: ReadableHandle, to: string, modifiedAt: number): Promise<undefined> {
  try {
    mkdirSync(toSystemPath(dirname(to)), { recursive: true });
    await copyFile(DirectoryHandle.from(file).path, toSystemPath(to), constants.COPYFILE_FICLONE);
    await utimes(toSystemPath(to), modifiedAt / 1000, modifiedAt / 1000);
  } finally {
    file.close();
  }
}
