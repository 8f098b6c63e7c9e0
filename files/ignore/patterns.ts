import { type ByteString, MAX_TEXT_BYTES, readIfPresent, statusAt, textOf } from './bytes.js';
import { compileWildcards, WILDCARD_TOKEN } from './wildcards.js';

/**
 * A line's number from 1, or minus that for a `!` line, or 0 for no line. Of the lines that match,
 * the last one decides.
 */
type Verdict = number;

const later = (one: Verdict, other: Verdict = 0): Verdict =>
  Math.abs(other) > Math.abs(one) ? other : one;

interface Rule {
  readonly verdict: Verdict;
  readonly onlyDirectories: boolean;
  /** Whether it is compared with the whole path, or else with the last name. */
  readonly isAnchored: boolean;
  readonly text: ByteString;
}

/** A rule with wildcards. */
interface Pattern extends Rule {
  /** What a match must start with, hold and end with. This spares most patterns their compiling. */
  readonly start: ByteString;
  readonly inside: ByteString;
  readonly end: ByteString;
  expression?: RegExp;
}

/** The lines of one file in the format of `.gitignore`. */
export class Patterns {
  readonly lines: readonly ByteString[];
  readonly #ignoreCase: boolean;
  /** The lines with no wildcard, which may be very many, as `name`, `name/`, `/path` or `/path/`. */
  readonly #plain = new Map<ByteString, Verdict>();
  #hasPlainPaths = false;
  /** Patterns whose last name has no wildcard, by that name. */
  readonly #byName = new Map<ByteString, Pattern[]>();
  /** The others by their last byte, or by `''` if they end in a wildcard. */
  readonly #byLastByte = new Map<ByteString, Pattern[]>();

  /** The patterns in a file, if there is one. A file that is too large would stall the server. */
  static read(
    path: ByteString,
    { ignoreCase = false, followLink = true }: { ignoreCase?: boolean; followLink?: boolean },
  ): Patterns | 'too_large' | undefined {
    const content = readIfPresent(path, { followLink });
    if (!content) return (statusAt(path)?.size ?? 0) > MAX_TEXT_BYTES ? 'too_large' : undefined;
    const lines = textOf(content).split('\n', MAX_LINES + 1);
    const wildcards = lines.filter((line) => WILDCARD.test(line) && !line.startsWith('#'));
    if (lines.length > MAX_LINES || wildcards.length > MAX_WILDCARD_LINES) return 'too_large';
    return new Patterns(lines, { ignoreCase });
  }

  constructor(lines: readonly ByteString[], { ignoreCase = false } = {}) {
    this.lines = lines;
    this.#ignoreCase = ignoreCase;
    for (const [index, typed] of lines.entries()) {
      const rule = parseLine(this.#fold(typed), index + 1);
      if (!rule) continue;
      if (WILDCARD.test(rule.text)) this.#addPattern(rule);
      else this.#addPlain(rule);
    }
  }

  /**
   * True if the entry is named, false if a `!` line takes it back, and `undefined` if no line
   * matches. `parent` is `''` or ends with a slash. It is not judged itself.
   */
  verdictOn(parent: ByteString, name: ByteString, isDirectory: boolean): boolean | undefined {
    const entry = { parent: this.#fold(parent), name: this.#fold(name), isDirectory };
    let last = this.#lastPlain(entry.name, isDirectory, 0);
    if (this.#hasPlainPaths) {
      last = this.#lastPlain(`/${entry.parent}${entry.name}`, isDirectory, last);
    }
    last = lastMatch(this.#byName.get(entry.name), entry, last);
    last = lastMatch(this.#byLastByte.get(entry.name.slice(-1)), entry, last);
    last = lastMatch(this.#byLastByte.get(''), entry, last);
    return last === 0 ? undefined : last > 0;
  }

  #addPlain({ text, isAnchored, onlyDirectories, verdict }: Rule): void {
    this.#plain.set(`${isAnchored ? '/' : ''}${text}${onlyDirectories ? '/' : ''}`, verdict);
    this.#hasPlainPaths ||= isAnchored;
  }

  #addPattern(rule: Rule): void {
    const { verdict, onlyDirectories, isAnchored, text } = rule;
    const [start = '', ...rest] = text.split(/[*?[\]\\]/);
    const end = rest.at(-1) ?? '';
    const pieces = text.replace(WILDCARD_TOKEN, (token) => (token.length > 1 ? '*' : token));
    const [inside = ''] = pieces.split(/[*?/]/).sort((a, b) => b.length - a.length);
    // Not spread, since V8 would give each object a shape of its own, and match ten times slower.
    const pattern = { verdict, onlyDirectories, isAnchored, text, start, inside, end };
    const hasPlainName = end.includes('/');
    const map = hasPlainName ? this.#byName : this.#byLastByte;
    const key = hasPlainName ? end.slice(end.lastIndexOf('/') + 1) : end.slice(-1);
    if (!map.get(key)?.push(pattern)) map.set(key, [pattern]);
  }

  #lastPlain(key: ByteString, isDirectory: boolean, found: Verdict): Verdict {
    const last = later(found, this.#plain.get(key));
    return isDirectory ? later(last, this.#plain.get(`${key}/`)) : last;
  }

  /** Git knows the case of ASCII letters only. */
  #fold(text: ByteString): ByteString {
    return this.#ignoreCase ? text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : text;
  }
}

/** No path is longer than this. */
const MAX_PATTERN_BYTES = 4096;
const MAX_LINES = 250_000;
/** Each of these may have to be tried on every entry. */
const MAX_WILDCARD_LINES = 10_000;
const WILDCARD = /[*?[\\]/;
const NOTHING = /(?!)/;

function parseLine(typed: ByteString, line: number): Rule | undefined {
  if (typed.startsWith('#') || typed.length > MAX_PATTERN_BYTES) return undefined;
  const nul = typed.indexOf('\0');
  const whole = typed.slice(0, nul !== -1 ? nul : typed.length - Number(typed.endsWith('\r')));
  const trimmed = whole.endsWith(' ')
    ? whole.replace(/(\\.)| +$/gs, (_, escaped: string = '') => escaped)
    : whole;
  const isNegated = trimmed.startsWith('!');
  const onlyDirectories = trimmed.endsWith('/');
  const body = trimmed.slice(Number(isNegated), trimmed.length - Number(onlyDirectories));
  const text = body.slice(Number(body.startsWith('/')));
  if (text === '') return undefined;
  return {
    verdict: isNegated ? -line : line,
    onlyDirectories,
    isAnchored: body.includes('/'),
    text,
  };
}

function lastMatch(
  patterns: readonly Pattern[] | undefined,
  entry: { parent: ByteString; name: ByteString; isDirectory: boolean },
  found: Verdict,
): Verdict {
  const match = patterns?.findLast((pattern) => {
    if (pattern.onlyDirectories && !entry.isDirectory) return false;
    const { start, inside, end, text } = pattern;
    const subject = pattern.isAnchored ? entry.parent + entry.name : entry.name;
    if (!subject.includes(inside)) return false;
    // The slash of a leading `**/` need not be in the path.
    if (!subject.startsWith(start) || !subject.endsWith(end.startsWith('/') ? end.slice(1) : end)) {
      return false;
    }
    pattern.expression ??= compileWildcards(text) ?? NOTHING;
    return pattern.expression.test(subject);
  });
  return later(found, match?.verdict);
}
