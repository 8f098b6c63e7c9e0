import { pathError } from '../../files/errors.js';
import { isVisible } from '../../files/filters.js';
import { statWithoutLinks } from '../../files/open.js';
import { isWithin, normalisePath } from '../../files/path.js';
import type { Folder } from '../../settings/settings.js';

/** Of what a copy borrows, it holds only the files that were written there. Other answers would be wrong. */
export function assertNotLent(copy: Folder, lent: readonly string[], args: unknown): void {
  for (const path of pathsIn(args).map((typed) => normalisePath(copy, typed))) {
    // The tool itself refuses a hidden path, in words that give nothing away.
    if (!isVisible(copy, path) || !lent.some((loan) => isWithin(path, loan))) continue;
    if (!lent.includes(path) && statWithoutLinks(copy, path)?.isFile()) continue;
    const detail =
      "is only lent to the private copy, where file tools reach just the files that a task wrote. Leave out task_id for the workdir's version.";
    throw pathError('ACCESS_DENIED', copy, path, detail);
  }
}

/** Every path that a call names, at any depth of its arguments. */
function pathsIn(value: unknown, key = ''): string[] {
  if (typeof value === 'string') return /^(?:paths?|destination)$/.test(key) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((each) => pathsIn(each, key));
  return Object.entries(value ?? {}).flatMap(([name, each]) => pathsIn(each, name));
}
