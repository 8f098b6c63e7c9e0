import { findExact, findWithAnyLineEnding, type Occurrence, trackCrlf } from './occurrences.js';

export interface Edit {
  readonly old_text: string;
  readonly new_text: string;
  readonly expected_count: number;
  readonly replace_all?: boolean;
}

/** `expected_count` defaults to 1, so `replace_all` overrides a count of 1, but no other. */
export const takesAnyCount = (edit: Edit): boolean =>
  edit.replace_all === true && edit.expected_count === 1;

export const hasRightCount = (edit: Edit, { length }: readonly Occurrence[]): boolean =>
  takesAnyCount(edit) ? length > 0 : length === edit.expected_count;

/** The places that an edit means. */
export function placesOf(text: string, edit: Edit): Occurrence[] {
  const { old_text } = edit;
  if (old_text === '') return text === '' ? [{ start: 0, end: 0 }] : [];
  if (spellsOutEndings(edit)) return [...findExact(text, old_text)];

  const places = findWithAnyLineEnding(text, old_text);
  if (hasRightCount(edit, places)) return places;
  // In a file with both endings, the exact text may be what tells two places apart.
  const exact = places.filter(({ start, end }) => end - start === old_text.length);
  return hasRightCount(edit, exact) ? exact : places;
}

/** Puts the new text in each place, with the line ending that is used there. */
export function applyEdit(text: string, edit: Edit, places: readonly Occurrence[]): string {
  const withCrlf = spellsOutEndings(edit) ? edit.new_text : edit.new_text.replace(/\r?\n/g, '\r\n');
  const isCrlfAt = trackCrlf(text);
  const pieces = places.map(
    ({ start }, index) =>
      text.slice(places[index - 1]?.end, start) + (isCrlfAt(start) ? withCrlf : edit.new_text),
  );
  return pieces.join('') + text.slice(places.at(-1)?.end);
}

/** If `old_text` has a CR, the new endings are kept as typed: the caller may be changing them. */
const spellsOutEndings = (edit: Edit): boolean => edit.old_text.includes('\r');
