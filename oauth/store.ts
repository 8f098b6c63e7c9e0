import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import { messageOf, ServerFsError, systemCodeOf } from '../contract/errors.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { flushFolder, removeAbandonedDrafts, writeWholeSync } from '../linux/write-whole.js';

/** Records of one kind. An id may be a secret, so only its hash is ever written. */
export interface Records<Value> {
  /** A damaged record counts as missing. */
  get(id: string): Value | undefined;
  has(id: string): boolean;
  put(id: string, value: Value): void;
  remove(id: string): void;
  /** Marks a record as used now. This needs no room, and cannot bring a removed record back. */
  touch(id: string): void;
  touchedAt(id: string): number;
  /** Leaves out the files that are damaged or cannot be read. */
  all(): Value[];
  /** The paths of the files that `all` leaves out. */
  damaged(): string[];
  /** Removes every record, the damaged ones too. */
  clear(): void;
  /** Removes the records that `choose` picks. It is given them all, newest first. */
  prune(choose: (newestFirst: Value[]) => Value[]): Value[];
}

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

/**
 * Keeps each record in a file of its own, `oauth/KIND.HASH.json`, and reads it at each use. The
 * server and `serverfs clients` therefore need no lock, and a removal needs no room on the disk.
 */
export function openRecords<Value>(
  stateDir: string,
  kind: string,
  schema: z.ZodType<Value>,
): Records<Value> {
  const folder = join(stateDir, 'oauth');
  const pathOf = (id: string): string => join(folder, `${kind}.${sha256(id)}.json`);

  function removeFiles(paths: readonly string[]): void {
    for (const path of paths) rmSync(path, { force: true });
    // Without the flush, a power cut could bring a removed file back.
    if (paths.length > 0 && existsSync(folder)) flushFolder(folder);
  }

  const listPaths = (): string[] =>
    namesIn(folder)
      .filter((name) => name.startsWith(`${kind}.`))
      .map((name) => join(folder, name));

  const readOrSkip = (path: string): Value | undefined => attempt(() => read(path, schema));

  const list = (): { path: string; value: Value }[] =>
    listPaths()
      .map((path) => ({ path, time: modifiedAt(path), value: readOrSkip(path) }))
      .sort((a, b) => b.time - a.time)
      .flatMap(({ path, value }) => (value === undefined ? [] : [{ path, value }]));

  return {
    get: (id) => read(pathOf(id), schema),
    has: (id) => existsSync(pathOf(id)),
    put(id, value) {
      // Also refuses another user, such as root, whose files the server could not read.
      for (const path of [stateDir, folder]) ensurePrivateDir(path, 'STATE_UNUSABLE');
      save(folder, pathOf(id), JSON.stringify(value));
    },
    remove: (id) => removeFiles([pathOf(id)]),
    touch: (id) => attempt(() => utimesSync(pathOf(id), new Date(), new Date())),
    touchedAt: (id) => modifiedAt(pathOf(id)),
    all: () => list().map(({ value }) => value),
    damaged: () => listPaths().filter((path) => readOrSkip(path) === undefined),
    clear: () => removeFiles(listPaths()),
    prune(choose) {
      const records = list();
      const chosen = new Set(choose(records.map(({ value }) => value)));
      removeFiles(records.filter(({ value }) => chosen.has(value)).map(({ path }) => path));
      return [...chosen];
    },
  };
}

export const removeDrafts = (stateDir: string): void =>
  void removeAbandonedDrafts(join(stateDir, 'oauth'));

/** Only a missing folder is empty. One that is closed to this user may hold approvals. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    const code = systemCodeOf(error);
    if (code === 'ENOENT') return [];
    const message = `${folder} cannot be read (${code}). Run this as the user who owns it.`;
    throw new ServerFsError('STATE_UNUSABLE', message, { cause: error });
  }
}

const modifiedAt = (path: string): number =>
  statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function read<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch (error) {
    const code = systemCodeOf(error);
    if (!code || code === 'ENOENT') return undefined;
    throw new ServerFsError('STATE_UNUSABLE', `${path} cannot be read (${code}).`, {
      cause: error,
    });
  }
}

/** For a step whose failure must not stop a login. */
export function attempt<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

function save(folder: string, path: string, text: string): void {
  try {
    writeWholeSync(path, text, { flush: 'name' });
  } catch (error) {
    const cause = systemCodeOf(error) === 'ENOSPC' ? 'the disk is full' : messageOf(error);
    throw new ServerFsError('STATE_UNUSABLE', `nothing could be saved in ${folder}: ${cause}.`);
  }
}
