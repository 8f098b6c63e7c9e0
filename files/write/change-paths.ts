import { mkdirSync, symlinkSync } from 'node:fs';
import { ServerFsError } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import { toSystemPath } from '../../linux/names.js';
import { isDraftName } from '../../linux/write-whole.js';
import type { Folder } from '../../settings/settings.js';
import { openEntry, statEntry, withOpened } from '../open.js';
import { isWithin } from '../path.js';
import { removeEntry } from '../remove-tree.js';
import { type Walker, walkFolder } from '../walk.js';
import { changeEntry } from './change-entry.js';
import type { PathChange } from './check-tree.js';
import { assertMayTake } from './check-tree.js';
import { copyFile } from './copy.js';
import { createParents } from './directories.js';
import { movePath } from './move.js';

/** Makes planned changes in order. It takes no signal, as stopping half-way would be worse. */
export async function changePaths(
  folder: Folder,
  changes: readonly PathChange[],
  maxEntries: number,
  log: Log,
): Promise<void> {
  for (const [index, change] of changes.entries()) {
    try {
      await changePath(folder, change, maxEntries, log);
    } catch (error) {
      if (!(error instanceof ServerFsError)) throw error;
      const state = `It stopped in changes[${index}], and those before were made. list_changes and undo_change can take them back.`;
      throw new ServerFsError(error.code, `${error.message} ${state}`);
    }
  }
}

/**
 * What the history must know. It can take back a plain rename with no copy of the content, but not
 * one whose ends another change touches.
 */
export function pathsToRecord(changes: readonly PathChange[]): {
  paths: string[];
  moved: string[];
} {
  const ends = changes.map(({ action, path, destination }) => [
    ...(action === 'copy' ? [] : [path]),
    ...(destination ? [destination] : []),
  ]);
  const all = ends.flat();
  const isAlone = (end: string): boolean =>
    all.filter((other) => isWithin(end, other) || isWithin(other, end)).length === 1;
  const isPlain = ends.map((each) => each.length === 2 && each.every(isAlone));
  return {
    paths: ends.filter((_, index) => !isPlain[index]).flat(),
    moved: ends.filter((_, index) => isPlain[index]).flat(),
  };
}

const signal = new AbortController().signal;

async function changePath(
  folder: Folder,
  change: PathChange,
  maxEntries: number,
  log: Log,
): Promise<void> {
  const { action, path: from, destination: to } = change;
  const isDirectory = statEntry(folder, from)?.isDirectory();
  // Again, as it may have gained a file since the plan.
  if (isDirectory) await assertMayTake(folder, change, { maxEntries, signal });
  if (!to) {
    return changeEntry(folder, from, 'alter', log, ({ parent, name }) => removeEntry(parent, name));
  }
  await createParents(folder, to, log);
  if (action === 'move') await movePath(folder, { from, to, maxEntries }, log, signal);
  else if (isDirectory) await copyTree(folder, from, to, log);
  else await copyFile(folder, { from, to }, log, signal);
}

/** A link is copied as a link. */
async function copyTree(served: Folder, from: string, to: string, log: Log): Promise<void> {
  const folder = { ...served, filters: { ...served.filters, allow_hidden: true } };
  const makeDirectory = (source: string, path: string): Promise<void> =>
    changeEntry(folder, path, 'create', log, async ({ systemPath }) => {
      const mode = Number(statEntry(folder, source)?.mode ?? 0) & 0o777;
      mkdirSync(systemPath, mode | 0o700);
    });
  const copyLink = (source: string, path: string): Promise<void> =>
    withOpened(openEntry, folder, source, ({ handle }) =>
      changeEntry(folder, path, 'create', log, async ({ systemPath }) =>
        symlinkSync(toSystemPath(handle.readLink()), systemPath),
      ),
    );
  const walker: Walker = {
    select: ({ name }) => !isDraftName(name),
    async visit({ path, type }) {
      const copy = to + path.slice(from.length);
      if (type === 'directory') await makeDirectory(path, copy);
      else if (type === 'link') await copyLink(path, copy);
      else await copyFile(folder, { from: path, to: copy }, log, signal);
      return undefined;
    },
  };
  await makeDirectory(from, to);
  await walkFolder(folder, walker, { start: from });
}
