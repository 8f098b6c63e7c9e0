import { hasEscapes, lossyPath } from '../../linux/names.js';
import { compileWildcards } from '../ignore/wildcards.js';
import { expandBraces } from './braces.js';

/** One glob without braces. */
interface Choice {
  /** Whether it is compared with the whole path, or else with the last name. */
  readonly isAnchored: boolean;
  /** What a match must start and end with. */
  readonly start: string;
  readonly end: string;
  readonly expression: RegExp | undefined;
}

/**
 * The glob language of find and search: gitignore's wildcards, and braces. Brackets and braces also
 * match themselves, so a path works as a glob just as a listing spelled it.
 */
export class FileGlob {
  /** False if a `[` or `{` has no partner. Such a glob matches only its own text. */
  readonly isWellFormed: boolean;
  readonly #choices: readonly Choice[];

  /** With `deep`, `docs/*` also matches all that is in the folders that it matches. */
  constructor(typed: string, { deep }: { deep: boolean }) {
    const glob = typed.normalize();
    const expanded = expandBraces(glob.replace(/(?<![\\ ]) +$/, ''));
    this.isWellFormed = expanded?.every((choice) => compileWildcards(choice)) ?? false;
    const literal = glob.replace(/[[\]\\]/g, '\\$&');
    const globs = [...new Set([...(expanded ?? []), literal])];
    this.#choices = globs.flatMap((choice) => withContents(choice, deep)).map(compile);
  }

  /** `parent` is the way from the searched folder. It is `''` or ends with a slash. */
  matches(parent: string, name: string): boolean {
    const isPlain = !NOT_ASCII.test(name);
    if (isPlain && !this.#hasEndOf(name)) return false;
    const path = parent + name;
    if (isPlain && !NOT_ASCII.test(parent)) return this.#matches(path, name);
    return (
      this.#matches(path.normalize(), name.normalize()) ||
      (hasEscapes(path) && this.#matches(lossyPath(path).normalize(), lossyPath(name).normalize()))
    );
  }

  /** False if nothing in the folder can match. `folder` ends with a slash. */
  mayMatchIn(folder: string): boolean {
    return (
      NOT_ASCII.test(folder) ||
      this.#choices.some(
        ({ isAnchored, start }) =>
          !isAnchored || start.startsWith(folder) || folder.startsWith(start),
      )
    );
  }

  #hasEndOf(name: string): boolean {
    for (const { end } of this.#choices) if (name.endsWith(end)) return true;
    return false;
  }

  #matches(path: string, name: string): boolean {
    for (const { isAnchored, end, expression } of this.#choices) {
      if (name.endsWith(end) && expression?.test(isAnchored ? path : name)) return true;
    }
    return false;
  }
}

const NOT_ASCII = /[\u0080-\uffff]/;

/** A glob that names a folder by its path, or ends with a slash, stands for the files in it. */
function withContents(typed: string, deep: boolean): string[] {
  const glob = typed.replace(/^\.\//, '/').replace(/^\*\*\/(?=[^/]+$)/, '');
  if (!glob.includes('/')) return [glob];
  if (glob.endsWith('/')) return [/^[^/]+\/$/.test(glob) ? `**/${glob}**` : `${glob}**`];
  return deep || !/[*?][^/]*$/.test(glob) ? [glob, `${glob}/**`] : [glob];
}

function compile(glob: string): Choice {
  const text = glob.replace(/^\//, '');
  return {
    isAnchored: glob.includes('/'),
    start: text.split(/[*?[\\]/, 1)[0] ?? '',
    end: text.split(/[*?\]\\/]/).at(-1) ?? '',
    expression: compileWildcards(text, { literalSets: true }),
  };
}
