import type { Dirent } from 'node:fs';
import type { Folder } from '../settings/settings.js';
import { forEachEntry } from './entries.js';
import { hasCode, readError } from './errors.js';
import { FirstInOrder } from './first-in-order.js';
import { openDirectory } from './open.js';
import { Pacer } from './pacer.js';
import { joinPath } from './path.js';

export interface Walker {
  readonly maxEntries: number;
  /** Whether to enter a directory, or to `collect` anything else. */
  select(path: string, entry: Dirent): boolean;
  /** Called in path order. */
  collect(path: string): 'stop' | undefined;
}

export interface WalkReport {
  /** Selected entries that could not be read. */
  skipped: number;
  /** Whether the tree has more than `maxEntries`, so that some were never seen. */
  capped: boolean;
}

/** Walks a tree through directory handles. It follows no link and applies no filter. */
export async function walk(
  folder: Folder,
  root: string,
  walker: Walker,
  signal: AbortSignal,
): Promise<WalkReport> {
  const pacer = new Pacer(signal);
  const report: WalkReport = { skipped: 0, capped: false };
  let seen = 0;

  /** A directory's name ends with `/`, which sorts it where its entries' paths belong. */
  async function selectFrom(directory: string): Promise<string[]> {
    const names = new FirstInOrder();
    const { handle } = openDirectory(folder, directory);
    try {
      await forEachEntry(handle, pacer, (entry) => {
        report.capped = ++seen > walker.maxEntries;
        if (report.capped) return 'stop';
        if (!walker.select(joinPath(directory, entry.name), entry)) return undefined;
        names.add(entry.isDirectory() ? `${entry.name}/` : entry.name);
        return undefined;
      });
    } catch (error) {
      throw readError(error, folder, directory);
    } finally {
      handle.close();
    }
    return names.drain(pacer);
  }

  function skip(error: unknown): string[] {
    if (hasCode(error, 'ACCESS_DENIED')) report.skipped += 1;
    else if (!REPLACED_MEANWHILE.some((code) => hasCode(error, code))) throw error;
    return [];
  }

  async function descend(directory: string, names: string[]): Promise<'stop' | undefined> {
    for (const name of names) {
      if (!name.endsWith('/')) {
        if (walker.collect(joinPath(directory, name))) return 'stop';
      } else if (!report.capped) {
        if (pacer.due) await pacer.rest();
        const path = joinPath(directory, name.slice(0, -1));
        if (await descend(path, await selectFrom(path).catch(skip))) return 'stop';
      }
    }
    return undefined;
  }

  await descend(root, await selectFrom(root));
  return report;
}

const REPLACED_MEANWHILE = ['PATH_NOT_FOUND', 'NOT_A_DIRECTORY', 'SYMLINK_NOT_ALLOWED'] as const;
