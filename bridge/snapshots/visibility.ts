import type { FilterRules } from '../../contract/filters.js';
import { isVisible } from '../../files/filters.js';
import type { Folder } from '../../settings/settings.js';

export type PathTest = (path: string) => boolean;

/** What a snapshot may copy and undo may write: all but what is denied or is the server's own. */
export function mayCopy(folder: Folder): PathTest {
  const withDotfiles = { ...folder, filters: { ...folder.filters, allow_hidden: true } };
  return (path) => isVisible(withDotfiles, path);
}

export function isReserved(folder: Folder, path: string): boolean {
  const filters = { allow_hidden: true, default_deny: false, extra_deny_globs: [] };
  return !isVisible({ ...folder, filters }, path);
}

/** What a reply may name: that which both the Bridge's filters and the caller's let through. */
export function mayShow(folder: Folder, filters?: FilterRules): PathTest {
  const views = filters ? [folder, { ...folder, filters }] : [folder];
  return (path) => views.every((view) => isVisible(view, path));
}
