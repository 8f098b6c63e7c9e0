const PLAIN = /^[ -~]*$/;

/** Drops what nobody can see: how accents are composed, kinds of space, zero-width marks. */
export const appearance = (text: string): string =>
  (PLAIN.test(text)
    ? text
    : text
        .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
        .replace(/\p{Space_Separator}/gu, ' ')
        .normalize()
  ).trim();

/** Also drops what is easily missed: letter case, accents, and the shape of quotes and dashes. */
export const roughly = (look: string): string =>
  (PLAIN.test(look)
    ? look
    : look
        .normalize('NFKD')
        .replace(/\p{Mark}/gu, '')
        .replace(/[‘’]/g, "'")
        .replace(/[“”]/g, '"')
        .replace(/\p{Dash}/gu, '-')
  ).toLowerCase();

/** Quotes a text, with what nobody can see written as escapes. */
export const showInvisibles = (text: string): string =>
  JSON.stringify(text).replace(/(?! )[\p{Mark}\p{Separator}\p{Format}]/gu, (character) =>
    character.replace(/[^]/g, escapeUnit),
  );

const escapeUnit = (unit: string): string =>
  `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
