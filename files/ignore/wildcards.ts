export interface WildcardOptions {
  readonly ignoreCase?: boolean;
  /** Whether a set also matches its own text, so that `[id]` finds a folder of that name. */
  readonly literalSets?: boolean;
}

/**
 * A regular expression for a whole path, from a pattern in git's syntax: `*`, `?`, `[set]`, `**`
 * and `\`. It is `undefined` if the pattern has an open `[` or ends in `\`.
 *
 * Whatever stands between two stars is matched at its first place and never tried again. So the
 * time is at most the pattern's length times the path's, however many stars there are.
 */
export function compileWildcards(
  pattern: string,
  { ignoreCase = false, literalSets = false }: WildcardOptions = {},
): RegExp | undefined {
  const names = parse(pattern, literalSets);
  if (!names) return undefined;

  let groups = 0;
  const joinAround = (filler: string, [first = '', ...others]: readonly string[]): string => {
    const last = others.pop();
    const middle = others.map((piece) => `(?=(?<g${++groups}>${filler}?${piece}))\\k<g${groups}>`);
    return first + middle.join('') + (last === undefined ? '' : filler + last);
  };

  const runs = [''];
  for (const [index, pieces] of names.entries()) {
    const isLast = index === names.length - 1;
    if (pieces.length > 2 && pieces.every((piece) => piece === ''))
      runs.push(isLast ? '[^/]+' : '');
    else runs[runs.length - 1] += joinAround('[^/]*', pieces) + (isLast ? '' : '/');
  }
  return new RegExp(`^${joinAround('(?:[^/]+/)*', runs)}$`, ignoreCase ? 'iu' : 'u');
}

/** A `[set]`, an escaped character, or any other character. */
export const WILDCARD_TOKEN =
  /\[(?=([!^]?))\1(?=((?:\[:[^\]]*:\]|\\.|[^\\])(?:\[:[^\]]*:\]|\\.|[^\\\]])*))\2\]|\\.|./gsu;

/** For each name in the pattern, the expressions for the pieces between its stars. */
function parse(pattern: string, literalSets: boolean): string[][] | undefined {
  let pieces = [''];
  const names = [pieces];
  for (const [token, negation, members] of pattern.matchAll(WILDCARD_TOKEN)) {
    if (token === '[' || token === '\\') return undefined;
    if (token === '*') pieces.push('');
    else if (token === '/' || token === '\\/') {
      pieces = [''];
      names.push(pieces);
    } else {
      const source =
        members === undefined ? characterSource(token) : setSource(members, !!negation);
      if (source === undefined) return undefined;
      const text = literalSets && members !== undefined && token.replace(/./gsu, literal);
      pieces[pieces.length - 1] += text ? `(?:${text}|(?!${text})${source})` : source;
    }
  }
  return names;
}

const characterSource = (token: string): string => (token === '?' ? '[^/]' : literal(token));

const SET_MEMBER = /\[:([^\]]*):\]|(\\.|.)(?:-(\\.|.))?/gsu;

function setSource(members: string, isNegated: boolean): string | undefined {
  let source = '';
  for (const [, className, from = '', to] of members.matchAll(SET_MEMBER)) {
    if (className === undefined) {
      const isRange = to !== undefined && codeOf(to) > codeOf(from);
      source += isRange ? `${literal(from)}-${literal(to)}` : literal(from);
    } else if (CLASSES.has(className)) source += CLASSES.get(className);
    else return undefined;
  }
  return `(?!/)[${isNegated ? '^' : ''}${source}]`;
}

const codeOf = (token: string): number => token.codePointAt(/^\\./s.test(token) ? 1 : 0) ?? 0;

const literal = (token: string): string => `\\u{${codeOf(token).toString(16)}}`;

const CLASSES = new Map(
  Object.entries({
    alnum: 'a-zA-Z0-9',
    alpha: 'a-zA-Z',
    blank: ' \\t',
    cntrl: '\\x00-\\x1f\\x7f',
    digit: '0-9',
    graph: '!-~',
    lower: 'a-z',
    print: ' -~',
    punct: '!-/:-@\\[-`{-~',
    space: ' \\t\\n\\r',
    upper: 'A-Z',
    xdigit: '0-9a-fA-F',
  }),
);
