// An agent renews its login by replacing a file, which a mount of that file would forbid. So it
// gets a copy, and whichever side has changed since they last agreed is written over the other.

import { createHash } from 'node:crypto';
import { type FSWatcher, readFileSync, realpathSync, rmSync, watch, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { DirectoryHandle } from '../linux/directory-handle.js';
import { closing, type Handle } from '../linux/handle.js';
import { writeWholeSync } from '../linux/write-whole.js';
import { parseJson } from '../wire/json.js';
import { readIfThere, statusAt } from './look.js';

export interface Login {
  /** The user's own file. */
  readonly real: string;
  /** The private folder, in which the copy has the same name. */
  readonly folder: string;
}

const MAX_LOGIN_BYTES = 2 ** 20;

/** Makes the two files agree. If both have changed, the user's wins. Gives the login, if there is one. */
export function syncLogin({ real, folder }: Login): unknown {
  const name = basename(real);
  const copyPath = join(folder, name);
  const agreedPath = `${folder}.${name}.agreed`;
  if (!statusAt(real)) return rmSync(copyPath, { force: true, recursive: false });

  const [theirs, copy] = [readFileSync(real), readCopy(folder, name)];
  const isRenewed = hashOf(theirs) === readIfThere(agreedPath) && copy !== undefined;
  const newest = isRenewed ? copy : theirs;
  const login = parseLogin(newest);
  // A file that is being written is not yet whole, and its next event brings us back.
  if (!login) return parseLogin(theirs);
  if (!newest.equals(theirs)) writeWholeSync(realpathSync(real), newest, { flush: 'name' });
  if (!copy?.equals(newest)) writeWholeSync(copyPath, newest, { flush: 'nothing' });
  if (hashOf(newest) !== readIfThere(agreedPath)) writeFileSync(agreedPath, hashOf(newest));
  return login;
}

/** Before a task: a copy that an earlier task has ruined is dropped, so that the user's replaces it. */
export function dropBrokenCopy({ real, folder }: Login): void {
  const copy = readCopy(folder, basename(real));
  if (copy && !parseLogin(copy)) rmSync(join(folder, basename(real)), { force: true });
}

/** Calls `onChange` when either file may have changed. Gives the way to stop. */
export function watchLogin({ real, folder }: Login, onChange: () => void): () => void {
  const watchers = [dirname(real), folder].flatMap((path): FSWatcher[] => {
    try {
      const listener = (_: string, name: string | null): unknown =>
        name === basename(real) && onChange();
      return [watch(path, { persistent: false }, listener).on('error', () => {})];
    } catch {
      // The files are compared again when the task ends.
      return [];
    }
  });
  return () => watchers.forEach((watcher) => watcher.close());
}

/** The task may have put a link or a pipe in its place. */
function readCopy(folder: string, name: string): Buffer | undefined {
  const read = (entry: Handle): Buffer | undefined => {
    const status = entry.stat();
    return status.isFile() && status.size <= MAX_LOGIN_BYTES ? entry.readAll() : undefined;
  };
  return closing(DirectoryHandle.open(folder), (directory) => {
    try {
      return closing(directory.openEntry(name), read);
    } catch {
      return undefined;
    }
  });
}

const someFields = z.record(z.string(), z.unknown()).refine((each) => Object.keys(each).length > 0);

const parseLogin = (bytes: Buffer): object | undefined => parseJson(someFields, bytes);

const hashOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');
