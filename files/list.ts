import { lstatSync } from 'node:fs';
import type { Folder } from '../settings/settings.js';
import { type Description, describe } from './describe.js';
import { isVisible } from './filters.js';
import { openDirectory, withOpened } from './open.js';
import { sortByBytes } from './order.js';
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
): Promise<Listing> {
  return withOpened(openDirectory, folder, path, async ({ handle: directory }) => {
    const names = directory.names().filter((name) => isVisible(folder, joinPath(path, name)));
    const entries: Listing['entries'] = [];
    for (const name of sortByBytes(names).slice(offset, offset + limit)) {
      const stats = lstatSync(directory.pathOf(name), { bigint: true, throwIfNoEntry: false });
      if (stats) entries.push({ name, path: joinPath(path, name), ...describe(stats) });
    }
    return { entries, has_more: names.length > offset + limit };
  });
}
