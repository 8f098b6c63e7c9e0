import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import { messageOf, ServerFsError, systemCodeOf } from '../contract/errors.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { flushFolder, removeAbandonedDrafts, writeWholeSync } from '../linux/write-whole.js';

/** Records of one kind. An id may be a secret, so only its hash is ever written. */
export interface Records<Value> {
  get(id: string): Value | undefined;
  put(id: string, value: Value): void;
  remove(id: string): void;
  all(): Value[];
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

  const list = (): { path: string; value: Value }[] =>
    namesIn(folder)
      .filter((name) => name.startsWith(`${kind}.`))
      .map((name) => join(folder, name))
      .map((path) => ({ path, time: modifiedAt(path), value: read(path, schema) }))
      .sort((a, b) => b.time - a.time)
      .flatMap(({ path, value }) => (value === undefined ? [] : [{ path, value }]));

  return {
    get: (id) => read(pathOf(id), schema),
    put(id, value) {
      // Also refuses another user, such as root, whose files the server could not read.
      for (const path of [stateDir, folder]) ensurePrivateDir(path, 'STATE_UNUSABLE');
      save(folder, pathOf(id), JSON.stringify(value));
    },
    remove: (id) => removeFiles([pathOf(id)]),
    all: () => list().map(({ value }) => value),
    prune(choose) {
      const records = list();
      const chosen = new Set(choose(records.map(({ value }) => value)));
      removeFiles(records.filter(({ value }) => chosen.has(value)).map(({ path }) => path));
      return [...chosen];
    },
  };
}

export const removeDrafts = (stateDir: string): void =>
  removeAbandonedDrafts(join(stateDir, 'oauth'));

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
    if (code === 'ENOENT') return undefined;
    const cause = code ? `cannot be read (${code})` : 'is damaged. Delete it';
    throw new ServerFsError('STATE_UNUSABLE', `${path} ${cause}.`, { cause: error });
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
