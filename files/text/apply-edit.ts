import { findExact, findWithAnyLineEnding, type Occurrence, trackCrlf } from './occurrences.js';

export interface Edit {
  readonly old_text: string;
  readonly new_text: string;
  readonly expected_count: number;
}

/** The places that an edit means. It applies only if there are `expected_count` of them. */
export function placesOf(text: string, edit: Edit): Occurrence[] {
  if (edit.old_text === '') return text === '' ? [{ start: 0, end: 0 }] : [];
  if (spellsOutEndings(edit)) return findExact(text, edit.old_text);

  const places = findWithAnyLineEnding(text, edit.old_text);
  if (places.length === edit.expected_count) return places;
  // In a file with both endings, the exact text may be what tells two places apart.
  const exact = places.filter(({ start, end }) => end - start === edit.old_text.length);
  return exact.length === edit.expected_count ? exact : places;
}

/** Puts the new text in each place, with the line ending that is used there. */
export function applyEdit(text: string, edit: Edit, places: readonly Occurrence[]): string {
  const withCrlf = spellsOutEndings(edit) ? edit.new_text : edit.new_text.replace(/\r?\n/g, '\r\n');
  const isCrlfAt = trackCrlf(text);
  let result = '';
  let copied = 0;
  for (const { start, end } of places) {
    result += text.slice(copied, start) + (isCrlfAt(start) ? withCrlf : edit.new_text);
    copied = end;
  }
  return result + text.slice(copied);
}

/** If `old_text` has a CR, the new endings are kept as typed: the caller may be changing them. */
const spellsOutEndings = (edit: Edit): boolean => edit.old_text.includes('\r');
