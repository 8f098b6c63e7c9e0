import { lstatSync } from 'node:fs';
import type { Folder } from '../settings/settings.js';
import { type Description, describe } from './describe.js';
import { forEachEntry } from './entries.js';
import { isVisible } from './filters.js';
import { openDirectory, withOpened } from './open.js';
import { sortByBytes } from './order.js';
import { Pacer } from './pacer.js';
import { joinPath } from './path.js';

export interface Listing {
  readonly entries: (Description & { name: string; path: string })[];
  readonly has_more: boolean;
}

/** One page of a directory's visible entries, by name. */
export function listDirectory(
  folder: Folder,
  path: string,
  { offset, limit }: { readonly offset: number; readonly limit: number },
  signal: AbortSignal,
): Promise<Listing> {
  return withOpened(openDirectory, folder, path, async ({ handle: directory }) => {
    const pacer = new Pacer(signal);
    const names: string[] = [];
    await forEachEntry(directory, pacer, ({ name }) => {
      if (isVisible(folder, joinPath(path, name))) names.push(name);
    });

    const entries: Listing['entries'] = [];
    for (const name of sortByBytes(names).slice(offset, offset + limit)) {
      if (pacer.due) await pacer.rest();
      const stats = lstatSync(directory.pathOf(name), { bigint: true, throwIfNoEntry: false });
      if (stats) entries.push({ name, path: joinPath(path, name), ...describe(stats) });
    }
    return { entries, has_more: names.length > offset + limit };
  });
}
