import { chmodSync, constants, fstatSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { copyFile, utimes } from 'node:fs/promises';
import { dirname } from 'node:path';
import {
  type Directory,
  type Entry,
  type Next,
  statusOf,
  type Walker,
  walk,
} from '../../files/walk.js';
import { readEntry } from '../../history/capture/read-entry.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import type { ReadableHandle } from '../../linux/handle.js';
import { toSystemPath } from '../../linux/names.js';
import { unlessUnreadable } from '../../linux/unless.js';
import { TreeWriter } from './tree-writer.js';

/** `hollow` makes an empty file or folder, for a mount to cover. */
export type Treatment = 'copy' | 'hollow' | 'leave';

export interface TreeOrder<State> {
  readonly from: string;
  /** Stands for `from`. No file that is copied may be there yet. */
  readonly to: string;
  /** The only folder to copy from, which must be in `to` already. */
  readonly start?: string;
  readonly signal: AbortSignal;
  readonly enter?: Walker<State>['enter'];
  choose(entry: Entry, directory: Directory<State>): Treatment | Promise<Treatment>;
  /** Hears of each entry's size before it is written, and throws if there is no room. */
  spend?(bytes: number): void;
  /** Hears of each entry that is made. A large file is whole by then, and comes with no `content`. */
  onEntry?(entry: Entry, state: State, content?: Buffer): Promise<undefined> | undefined;
  /** Hears of each folder that was entered, innermost first, once all that is in it is written. */
  onWritten?(path: string, state: State, parent?: State): void;
  onUnreadable?(path: string): void;
}

/** A larger file is copied by the kernel, which shares its blocks where the file system can. */
const LARGE_BYTES = 2 ** 20;
/** The copy of another user's folder is ours, so the rights of its owner count. */
const MAY_LIST = 0o500;
const NOTHING = Buffer.alloc(0);

/** Copies files, links and folders with their permissions and times. It follows no link. */
export async function copyTree<State = void>(order: TreeOrder<State>): Promise<void> {
  const { from, to, start, signal } = order;
  mkdirSync(toSystemPath(to), { recursive: true });
  const granted = statSync(toSystemPath(to)).mode & 0o777;
  const writer = new TreeWriter(granted);
  /** By folder: what is done there last, so that nothing is written through a link, or locked out. */
  const lastSteps = new Map<string, (() => void)[]>();

  function doLast({ path }: Directory<State>, step: () => void): void {
    lastSteps.set(path, lastSteps.get(path) ?? []);
    lastSteps.get(path)?.push(step);
  }

  function copy(entry: Entry, directory: Directory<State>, how: Treatment): Next | Promise<Next> {
    if (how === 'leave' || entry.type === 'other') return 'skip';
    const path = `${to}/${entry.path}`;
    if (entry.type === 'link') return copyLink(entry, directory, path);
    if (entry.type === 'file' && how === 'copy') return copyFileEntry(entry, directory, path);
    const status = statusOf(entry, directory);
    if (!status) return 'skip';
    order.spend?.(1);
    void order.onEntry?.(entry, directory.state, NOTHING);
    const { mode, modifiedAt } = status;
    const permissions = mode & 0o7777;
    if (entry.type === 'directory' && permissions !== granted)
      doLast(directory, () => chmodSync(toSystemPath(path), permissions | MAY_LIST));
    const item = { kind: entry.type, path, size: 0, permissions, modifiedAt };
    const next = how === 'hollow' ? 'skip' : undefined;
    return writer.add(item, NOTHING)?.then(() => next) ?? next;
  }

  function copyLink(entry: Entry, directory: Directory<State>, path: string): undefined {
    const target = readEntry(directory.handle, entry.name, 'link');
    if (!Buffer.isBuffer(target)) return;
    order.spend?.(1);
    void order.onEntry?.(entry, directory.state, target);
    doLast(directory, () => symlinkSync(target, toSystemPath(path)));
  }

  function copyFileEntry(
    entry: Entry,
    { handle, state }: Directory<State>,
    path: string,
  ): Next | Promise<Next> {
    const file = unlessUnreadable(() => handle.openListedFile(entry.name));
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
        large = copyLarge(file, path, modifiedAt).then(() => order.onEntry?.(entry, state));
        return large;
      }
      const bytes = file.readAbout(size);
      void order.onEntry?.(entry, state, bytes);
      const permissions = mode & 0o7777;
      return writer.add({ kind: 'file', path, size: bytes.length, permissions, modifiedAt }, bytes);
    } finally {
      if (!large) file.close();
    }
  }

  try {
    await walk<State>(
      from,
      {
        enter: order.enter,
        visit(entry, directory) {
          const how = order.choose(entry, directory);
          if (typeof how === 'string') return copy(entry, directory, how);
          return how.then((chosen) => copy(entry, directory, chosen));
        },
        leave: ({ path, state }, parent) =>
          writer.afterWrites(() => {
            for (const step of lastSteps.get(path) ?? []) step();
            order.onWritten?.(path, state, parent);
          }),
        onUnreadable: (path) => order.onUnreadable?.(path),
      },
      { start, signal },
    );
    await writer.finish();
  } finally {
    await writer.close();
  }
}

/** Closes `file`. */
async function copyLarge(file: ReadableHandle, to: string, modifiedAt: number): Promise<void> {
  try {
    mkdirSync(toSystemPath(dirname(to)), { recursive: true });
    await copyFile(DirectoryHandle.from(file).path, toSystemPath(to), constants.COPYFILE_FICLONE);
    await utimes(toSystemPath(to), modifiedAt / 1000, modifiedAt / 1000);
  } finally {
    file.close();
  }
}
