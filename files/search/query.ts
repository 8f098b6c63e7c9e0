import { type Encoding, UTF8 } from '../text/encoding.js';

export interface Query {
  readonly query: string;
  readonly regex: boolean;
  readonly caseSensitive: boolean;
  readonly encoding: Encoding;
}

/** Linux allows one argument 128 KiB. Only thousands of accented letters pass that. */
const fitsArgument = (pattern: string): boolean => Buffer.byteLength(pattern) < 120_000;

const escaped = (text: string): string => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&');

/** An empty literal would match once for every byte. */
const patternOf = ({ query, regex }: Query): string => (regex ? query : escaped(query)) || '^';

/** What a word processor makes of the characters that a person types. */
const TYPESET = new Map([
  [' ', String.raw`\s+`],
  ['-', '[-\u2010\u2011]'],
  ["'", "['‘’]"],
  ['"', '["“”]'],
]);

/** For a document, a literal also matches typeset forms, and a word that a PDF breaks with U+2010. */
export function asProse(query: Query): Query {
  if (query.regex || query.query.length > 1000) return query;
  const parts = Array.from(query.query.normalize(), (each) => TYPESET.get(each) ?? escaped(each));
  return { ...query, regex: true, query: parts.join('\u2010?') };
}

/** The options that make ripgrep match the query's lines. */
export function matchingOptions(query: Query): string[] {
  const { caseSensitive, encoding } = query;
  const typed = patternOf(query);
  const either = withEitherAccents(typed);
  const patterns = new Set(fitsArgument(either) ? [typed, either] : [typed]);
  return [
    // `(?R)` lets `$` match before a CRLF.
    ...[...patterns].map((pattern) => `--regexp=(?R)${pattern}`),
    caseSensitive ? '--case-sensitive' : '--ignore-case',
    ...(encoding === UTF8 ? [] : [`--encoding=${encoding.name}`]),
    // Keep searching past a NUL, such as a power cut leaves. Binary files are told by their start.
    '--text',
  ];
}

/** Whether the query could miss a line because the file is in another encoding. */
export const dependsOnEncoding = ({ query, regex, encoding }: Query): boolean =>
  isUtf16(encoding) ||
  /\P{ASCII}/u.test(query) ||
  (regex && /(?<!\\)[.[]|\\[wWSDpPxuU]/.test(query));

const isUtf16 = ({ newline }: Encoding): boolean => newline.length === 2;

/** Options that also match in each file that the query may be unable to judge. */
export function doubtOptions(query: Query): string[] {
  // Most encodings can decode UTF-8 too, into the wrong characters.
  const suspect = query.encoding === UTF8 ? INVALID_UTF8 : '[[:^ascii:]]';
  const patterns = [String.raw`\x00`, '%PDF-', ...(dependsOnEncoding(query) ? [suspect] : [])];
  return patterns.map((pattern) => `--regexp=${pattern}`);
}

/** Whether the query has an accented letter that matches in one composition only. */
export function missesOtherAccents(query: Query): boolean {
  const typed = patternOf(query);
  if (!fitsArgument(withEitherAccents(typed))) return true;
  return [...typed.normalize().matchAll(REGEX_PART)].some(
    ([part]) => part.startsWith('[') && part !== part.normalize('NFD'),
  );
}

const TAIL = String.raw`[\x80-\xBF]`;
const [LEAD_OF_2, LEAD_OF_3, LEAD_OF_4] = ['[\\xC2-\\xDF]', '[\\xE0-\\xEF]', '[\\xF0-\\xF4]'];
const WHOLE = `^|[[:ascii:]]|${LEAD_OF_2}${TAIL}|${LEAD_OF_3}${TAIL}{2}|${LEAD_OF_4}${TAIL}{3}`;
const BEGUN = `${LEAD_OF_2}|${LEAD_OF_3}${TAIL}?|${LEAD_OF_4}${TAIL}{0,2}`;
/** A byte that UTF-8 never has, one too many after a character, or a character cut short. */
const INVALID_UTF8 = String.raw`(?-u:[\xC0\xC1\xF5-\xFF]|(?:${WHOLE})${TAIL}|(?:${BEGUN})(?:[^\x80-\xBF]|$))`;

/** An escape, a character class, or else a character with its accents. */
const REGEX_PART = /\\.|\[\^?\]?(?:\\.|\[[^[\]]*\]|[^\\[\]])*\]|(\p{L}\p{M}*)/gsu;

/** `é` is one character or, as macOS writes names, `e` and an accent. This matches both. */
const withEitherAccents = (pattern: string): string =>
  pattern.normalize().replace(REGEX_PART, (part, letter: string | undefined) => {
    const apart = letter?.normalize('NFD') ?? part;
    return apart === part ? part : `(?:${part}|${apart})`;
  });
