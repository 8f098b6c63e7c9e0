/** Controls, line separators, and the invisible characters that reorder or hide text. Joiners stay. */
const UNSAFE = /(?![\u200C\u200D])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Untrusted text on one line. Characters that a terminal would obey or hide are escaped. */
export const harmlessLine = (text: string): string => text.replace(UNSAFE, spellOut);

/** The same, but tabs and line breaks keep their meaning. */
export const harmlessText = (text: string): string =>
  text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (character) => ('\n\t'.includes(character) ? character : spellOut(character)));

/** JSON that is safe to print and parses back to `value`. `JSON.stringify` escapes too little. */
export const harmlessJson = (value: unknown, indent?: number): string =>
  harmlessText(JSON.stringify(value, undefined, indent));

const spellOut = (character: string): string =>
  character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');
