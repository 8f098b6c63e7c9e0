import type { Pacer } from '../pacer.js';
import { findExact, findWithAnyLineEnding, type Occurrence, trackCrlf } from './occurrences.js';

export interface Edit {
  readonly old_text: string;
  readonly new_text: string;
  readonly expected_count: number;
  readonly replace_all?: boolean;
}

/** The places that an edit means. There may be millions, so they are found again, not kept. */
export interface Places {
  readonly count: number;
  list(): Iterable<Occurrence>;
}

/** `expected_count` defaults to 1, so `replace_all` overrides a count of 1, but no other. */
export const takesAnyCount = (edit: Edit): boolean =>
  edit.replace_all === true && edit.expected_count === 1;

export const hasRightCount = (edit: Edit, { count }: Places): boolean =>
  takesAnyCount(edit) ? count > 0 : count === edit.expected_count;

export async function placesOf(text: string, edit: Edit, pacer: Pacer): Promise<Places> {
  const { old_text } = edit;
  if (old_text === '') return counted(() => (text === '' ? [{ start: 0, end: 0 }] : []), pacer);
  if (spellsOutEndings(edit)) return counted(() => findExact(text, old_text), pacer);

  const places = await counted(() => findWithAnyLineEnding(text, old_text), pacer);
  if (hasRightCount(edit, places) || places.count < edit.expected_count) return places;
  // In a file with both endings, the exact text may be what tells two places apart.
  const exact = await counted(function* () {
    for (const place of places.list()) if (place.end - place.start === old_text.length) yield place;
  }, pacer);
  return hasRightCount(edit, exact) ? exact : places;
}

/** Puts the new text in each place, with the line ending that is used there. */
export async function applyEdit(
  text: string,
  edit: Edit,
  places: Places,
  pacer: Pacer,
): Promise<string> {
  const withCrlf = spellsOutEndings(edit) ? edit.new_text : edit.new_text.replace(/\r?\n/g, '\r\n');
  const isCrlfAt = trackCrlf(text);
  const pieces: string[] = [];
  let result = '';
  let copied = 0;
  for (const { start, end } of places.list()) {
    pieces.push(text.slice(copied, start), isCrlfAt(start) ? withCrlf : edit.new_text);
    copied = end;
    if (pieces.length < BATCH) continue;
    // Joined in batches, since each small piece takes many times its length in memory.
    result += pieces.splice(0).join('');
    if (pacer.due) await pacer.rest();
  }
  return result + pieces.join('') + text.slice(copied);
}

async function counted(list: Places['list'], pacer: Pacer): Promise<Places> {
  let count = 0;
  for (const places = list()[Symbol.iterator](); !places.next().done; count += 1) {
    if (count % BATCH === 0 && pacer.due) await pacer.rest();
  }
  return { count, list };
}

const BATCH = 4096;

/** If `old_text` has a CR, the new endings are kept as typed: the caller may be changing them. */
const spellsOutEndings = (edit: Edit): boolean => edit.old_text.includes('\r');
