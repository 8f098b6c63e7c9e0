// The user's settings and instructions for an agent can name further files, which it then reads.
import { dirname, resolve } from 'node:path';
import { stringsIn } from './agent-settings.js';
import type { Lender } from './lend.js';
import { readIfThere, statusAt } from './look.js';

/** The files that settings name under one of `keys`. A relative path is from `folder`. */
export const filesNamedIn = (
  settings: unknown,
  keys: readonly string[],
  folder: string,
  lender: Lender,
): string[] =>
  stringsIn(settings)
    .filter(([key]) => keys.includes(key))
    .map(([, typed]) => toPath(typed, folder, lender))
    .filter((path) => usersFileAt(path, lender));

/** The files that Markdown among `paths` brings in with `@path`, and those that these bring in. */
export function importsOf(paths: readonly string[], lender: Lender): string[] {
  const found = new Set(paths.filter((path) => path.endsWith('.md')));
  for (const path of found) {
    const real = usersFileAt(path, lender);
    if (real === undefined) continue;
    for (const typed of readIfThere(real).match(IMPORT) ?? []) {
      found.add(toPath(typed.replaceAll('\\ ', ' '), dirname(real), lender));
    }
  }
  return [...found].filter((path) => !paths.includes(path) && usersFileAt(path, lender));
}

const IMPORT = /(?<=(?:^|\s)@)(?:\\ |\S)+\.(?:md|txt)\b/g;

const toPath = (typed: string, folder: string, { home }: Lender): string =>
  typed.startsWith('~/') ? resolve(home, typed.slice(2)) : resolve(folder, typed);

/** Where `path` leads, unless that is no file, or one in a workdir, which a task may have written. */
function usersFileAt(path: string, lender: Lender): string | undefined {
  const real = lender.resolve(path)?.real;
  return real && !lender.isInWorkdir(real) && statusAt(real)?.isFile() ? real : undefined;
}
