import type { TestPath } from '../../charts/test-path.js';

export interface NamedPath {
  /** Its place among all the paths of its machine. */
  readonly index: number;
  readonly title: string;
  /** Every event and state on it, in lower case. */
  readonly words: string;
}

/** The first path is the happy one. */
export const namePaths = (paths: readonly TestPath[]): NamedPath[] =>
  paths.map((path, index) => ({
    index,
    title: index === 0 ? 'The happy path' : titleOf(path),
    words: path
      .flatMap(({ event, states }) => [event, ...states])
      .join(' ')
      .toLowerCase(),
  }));

/** The paths that have every typed word, in any form. Those that have them in the title come first. */
export function searchPaths(paths: readonly NamedPath[], typed: string): NamedPath[] {
  const stems =
    typed
      .toLowerCase()
      .match(/[\p{L}\d]+/gu)
      ?.map(stemOf) ?? [];
  const hasAll = (text: string): boolean => stems.every((stem) => text.includes(stem));
  const byTitle = paths.filter(({ title }) => hasAll(title.toLowerCase()));
  return [...new Set([...byTitle, ...paths.filter(({ words }) => hasAll(words))])];
}

/** So that `expires` finds `requestExpiry`, and `cancelled` finds `cancel`. */
const stemOf = (word: string): string =>
  word.replace(/(?<=.{4})(ing|ed|es|[sey])$/, '').replace(/(?<=.{3})(.)\1$/, '$1');

/** Names a path by where it leaves the happy one. */
function titleOf(path: TestPath): string {
  const named = path.map(({ event, isUsual }, index) => {
    const from = path[index - 1]?.states.at(-1)?.split('.').at(-1);
    return { isUsual, text: from ? `${event} in ${from}` : event };
  });
  const surprises = named.filter(({ isUsual }) => !isUsual);
  return (surprises.length > 0 ? surprises : named.slice(1)).map(({ text }) => text).join(' → ');
}
