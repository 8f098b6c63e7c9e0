/** Controls, line separators, and the invisible characters that reorder or hide text. Joiners stay. */
const UNSAFE = /(?![\u200C\u200D])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const UNSAFE_IN_TEXT = /(?![\n\t\u200C\u200D])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
/** These look like a space, a line break or nothing, but a shell takes them as part of a word. */
const UNSAFE_IN_COMMAND = /(?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** Untrusted text on one line. Characters that a terminal would obey or hide are escaped. */
export const harmlessLine = (text: string): string => text.replace(UNSAFE, spellOut);

/** The same, but tabs and line breaks keep their meaning. */
export const harmlessText = (text: string): string =>
  text.replaceAll('\r\n', '\n').replace(UNSAFE_IN_TEXT, spellOut);

/** A command that a person must judge. A return after a backslash, for one, ends the command. */
export const harmlessCommand = (text: string): string => text.replace(UNSAFE_IN_COMMAND, spellOut);

/** JSON that is safe to print and parses back to `value`. `JSON.stringify` escapes too little. */
export const harmlessJson = (value: unknown, indent?: number): string =>
  harmlessText(JSON.stringify(value, undefined, indent));

const spellOut = (character: string): string =>
  character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');
