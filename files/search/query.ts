import { type Encoding, UTF8 } from '../text/encoding.js';

export interface Query {
  readonly query: string;
  readonly regex: boolean;
  readonly caseSensitive: boolean;
  readonly encoding: Encoding;
}

/** Linux allows one argument 128 KiB. */
const MAX_ARGUMENT_BYTES = 120_000;

/** The options that make ripgrep match the query's lines. */
export function matchingOptions({ query, regex, caseSensitive, encoding }: Query): string[] {
  // An empty literal would match once for every byte.
  const typed = (regex ? query : query.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')) || '^';
  const either = withEitherAccents(typed);
  // Only thousands of accented letters pass this limit. They match as they were typed.
  const patterns = new Set(
    Buffer.byteLength(either) < MAX_ARGUMENT_BYTES ? [typed, either] : [typed],
  );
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
export const dependsOnEncoding = ({ query, regex }: Query): boolean =>
  /\P{ASCII}/u.test(query) || (regex && /(?<!\\)[.[]|\\[wWSDpPxuU]/.test(query));

/** Options that also match in each file that the query may be unable to judge. */
export function doubtOptions(query: Query): string[] {
  const undecodable = query.encoding === UTF8 ? INVALID_UTF8 : String.raw`\x{FFFD}`;
  const patterns = [String.raw`\x00`, ...(dependsOnEncoding(query) ? [undecodable] : [])];
  return patterns.map((pattern) => `--regexp=${pattern}`);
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
