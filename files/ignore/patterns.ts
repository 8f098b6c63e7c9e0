import { type ByteString, type Name, textOf, toByteString } from './bytes.js';
import { compileWildcards } from './wildcards.js';

interface Pattern {
  /** Its place in the file. Of the patterns that match, the last one decides. */
  readonly line: number;
  readonly isNegated: boolean;
  readonly onlyDirectories: boolean;
  /** Whether it is compared with the whole path, or else with the last name. */
  readonly isAnchored: boolean;
  readonly text: ByteString;
  /** What a match must start and end with. Checking these spares most patterns their compiling. */
  readonly start: ByteString;
  readonly end: ByteString;
  expression?: RegExp;
}

/** The lines of one file in the format of `.gitignore`. */
export class Patterns {
  readonly #ignoreCase: boolean;
  /** Patterns whose last name has no wildcard, by that name. */
  readonly #byName = new Map<ByteString, Pattern[]>();
  /** The others by their last byte, or by `''` if they end in a wildcard. */
  readonly #byLastByte = new Map<ByteString, Pattern[]>();

  constructor(content: Buffer, { ignoreCase = false } = {}) {
    this.#ignoreCase = ignoreCase;
    for (const [line, text] of textOf(content)
      .split(/\r?\n|\r$/)
      .entries()) {
      const pattern = parseLine(this.#fold(text), line);
      if (!pattern) continue;
      const { end } = pattern;
      const hasPlainName = end === pattern.text || end.includes('/');
      const map = hasPlainName ? this.#byName : this.#byLastByte;
      const key = hasPlainName ? end.slice(end.lastIndexOf('/') + 1) : end.slice(-1);
      if (!map.get(key)?.push(pattern)) map.set(key, [pattern]);
    }
  }

  /** Whether the patterns name a path below their folder, or one of its parents. */
  matches(path: Name, isDirectory: boolean): boolean {
    let parent = '';
    return toByteString(path)
      .split('/')
      .some((name, index, names) => {
        const verdict = this.verdictOn(parent, name, isDirectory || index < names.length - 1);
        parent += `${name}/`;
        return verdict;
      });
  }

  /**
   * True if the entry is named, false if a `!` line takes it back, and `undefined` if no line
   * matches. `parent` is `''` or ends with a slash. It is not judged itself.
   */
  verdictOn(parent: ByteString, name: ByteString, isDirectory: boolean): boolean | undefined {
    const entry = { parent: this.#fold(parent), name: this.#fold(name), isDirectory };
    let last = lastMatch(this.#byName.get(entry.name), entry, undefined);
    last = lastMatch(this.#byLastByte.get(entry.name.slice(-1)), entry, last);
    last = lastMatch(this.#byLastByte.get(''), entry, last);
    return last && !last.isNegated;
  }

  /** Git knows the case of ASCII letters only. */
  #fold(text: ByteString): ByteString {
    return this.#ignoreCase ? text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : text;
  }
}

/** No path is longer than this. */
const MAX_PATTERN_BYTES = 4096;
const NOTHING = /(?!)/;

function parseLine(typed: ByteString, line: number): Pattern | undefined {
  if (typed.startsWith('#') || typed.length > MAX_PATTERN_BYTES) return undefined;
  const [beforeNul = ''] = typed.split('\0', 1);
  const trimmed = beforeNul.endsWith(' ')
    ? beforeNul.replace(/(\\.)| +$/gs, (_, escaped: string = '') => escaped)
    : beforeNul;
  const body = trimmed.replace(/^!|\/$/g, '');
  const text = body.replace(/^\//, '');
  if (text === '') return undefined;
  const plainParts = text.split(/[*?[\]\\]/);
  return {
    line,
    isNegated: trimmed.startsWith('!'),
    onlyDirectories: trimmed.endsWith('/'),
    isAnchored: body.includes('/'),
    text,
    start: plainParts[0] ?? '',
    end: plainParts.at(-1) ?? '',
  };
}

function lastMatch(
  patterns: readonly Pattern[] | undefined,
  entry: { parent: ByteString; name: ByteString; isDirectory: boolean },
  found: Pattern | undefined,
): Pattern | undefined {
  const match = patterns?.findLast((pattern) => {
    if (pattern.onlyDirectories && !entry.isDirectory) return false;
    const { start, end, text } = pattern;
    const subject = pattern.isAnchored ? entry.parent + entry.name : entry.name;
    if (start === text) return subject === text;
    // The slash of a leading `**/` need not be in the path.
    if (!subject.startsWith(start) || !subject.endsWith(end.startsWith('/') ? end.slice(1) : end)) {
      return false;
    }
    pattern.expression ??= compileWildcards(text) ?? NOTHING;
    return pattern.expression.test(subject);
  });
  return match && (!found || match.line > found.line) ? match : found;
}
