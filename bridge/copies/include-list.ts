import { statSync } from 'node:fs';
import { join } from 'node:path';
import ignore from 'ignore';
import { ServerFsError } from '../../contract/errors.js';
import { RUNTIMES } from '../../runtimes/registry.js';
import { looksBuilt } from '../snapshots/build-output.js';
import { readIfPresent } from '../snapshots/objects.js';

/** The ignored paths that a copy is to have all the same. Paths are from the copied folder's top. */
export interface IncludeList {
  has(path: string, isDirectory: boolean): boolean;
  /** Whether it is worth looking for a listed path inside this ignored folder. */
  mayHaveInside(path: string): boolean;
}

/** Reads `.worktreeinclude`, which has the format of a `.gitignore`. */
export function readIncludeList(folder: string): IncludeList {
  const file = join(folder, '.worktreeinclude');
  if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
    throw new ServerFsError('COPY_FAILED', '.worktreeinclude must be a file that lists paths.');
  }
  const text = new TextDecoder().decode(readIfPresent(file));
  if (text.includes('\0')) {
    throw new ServerFsError(
      'COPY_FAILED',
      'the .worktreeinclude file is in UTF-16. Save it as UTF-8.',
    );
  }
  const lines = [...LOCAL_SETTINGS, ...text.split(/\r?\n/).filter((line) => /^[^#\s]/.test(line))];
  const patterns = ignore({ ignorecase: false }).add(lines);
  return {
    has: (path, isDirectory) => patterns.ignores(isDirectory ? `${path}/` : path),
    mayHaveInside: (path) => lines.some((line) => mayMatchInside(line, path)),
  };
}

const LOCAL_SETTINGS = RUNTIMES.flatMap(({ localSettings = [] }) =>
  localSettings.map((path) => `/${path}`),
);

function mayMatchInside(line: string, folder: string): boolean {
  if (line.replace(/^\//, '').startsWith(`${folder}/`)) return true;
  // A line with a slash and no wildcard in its folders names one place.
  const isFixed = /^[^*?[]*\/[^/]+\/?$/.test(line) && !line.includes('**');
  // A bare name such as `.env` is not meant for the packages in node_modules.
  return !isFixed && !looksBuilt(folder);
}
