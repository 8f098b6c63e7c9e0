import ignore, { type Ignore } from 'ignore';
import { hashOf } from './objects.js';

/** The rules of one `.gitignore`, and the path of its directory with a trailing slash. */
interface Level {
  readonly base: string;
  readonly matcher: Ignore;
}

/**
 * The `.gitignore` files that apply in one directory. They are compiled at the first question,
 * which for a directory whose `fingerprint` and names have not changed never comes.
 */
export class IgnoreRules {
  readonly fingerprint: string;
  readonly #compile: () => readonly Level[];
  #compiled: readonly Level[] | undefined;

  /** Starts with no rules. `seed` stands for whatever else decides what is left out. */
  constructor(seed: string, compile: () => readonly Level[] = () => []) {
    this.fingerprint = seed;
    this.#compile = compile;
  }

  /** The rules inside the directory `path`, whose own `.gitignore` holds `text`. */
  enter(path: string, text: string | undefined): IgnoreRules {
    const base = path === '' ? '' : `${path}/`;
    const fingerprint = text ? hashOf(this.fingerprint + JSON.stringify([base, text])) : undefined;
    return new IgnoreRules(fingerprint ?? this.fingerprint, () => [
      ...(text ? [{ base, matcher: createMatcher().add(text) }] : []),
      ...this.#levels().map((level) => letThrough(level, base)),
    ]);
  }

  ignores(path: string, isDirectory: boolean): boolean {
    for (const { base, matcher } of this.#levels()) {
      const { ignored, unignored } = matcher.test(
        path.slice(base.length) + (isDirectory ? '/' : ''),
      );
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** The nearest comes first, and wins. */
  #levels(): readonly Level[] {
    this.#compiled ??= this.#compile();
    return this.#compiled;
  }
}

const createMatcher = (): Ignore => ignore({ ignoreCase: false, allowRelativePaths: true });

/** A nearer file has let this directory back in, so `level` must not hold it against its content. */
function letThrough(level: Level, directory: string): Level {
  const relative = directory.slice(level.base.length);
  if (!level.matcher.ignores(relative)) return level;
  const exception = { pattern: `!/${relative.replaceAll(/[\\*?[\]]/g, '\\$&')}` };
  return { base: level.base, matcher: createMatcher().add(level.matcher).add(exception) };
}
