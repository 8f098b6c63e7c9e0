import type { Folder } from '../settings/settings.js';
import { assertVisible, isVisible } from './filters.js';
import { statEntry } from './open.js';
import { normalisePath, outsideError } from './path.js';

/** The normalised form of a path that a caller typed, once it has passed the filters. */
export function checkPath(folder: Folder, typed: string): string {
  const path = normalisePath(folder, typed);
  if (typed.startsWith('~') && !beginsWithRealName(folder, typed)) {
    throw outsideError(folder, typed);
  }
  assertVisible(folder, path);
  return path;
}

// `~` means a home folder to most callers, but Office really saves files like `~$report.docx`.
function beginsWithRealName(folder: Folder, typed: string): boolean {
  const [name = ''] = typed.split('/', 1);
  return isVisible(folder, name) && statEntry(folder, name) !== undefined;
}
