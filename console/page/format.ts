import type { ActorReport } from '../../contract/inspection.js';

/** Enough of an id to be unique in practice, and to be typed back. */
export const shortId = (id: string): string => id.slice(0, 'agt_'.length + 8);

/** Swedish is the locale that writes `2026-09-30 08:15:00`. */
export const localTime = (utc: string): string => new Date(utc).toLocaleString('sv-SE');

export function timeBetween(from: string, to: string): string {
  const seconds = Math.round((Date.parse(to) - Date.parse(from)) / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export const count = (number: number): string => number.toLocaleString('en');

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** `waiting_for_approval` and `timedOut` as words. */
export const inWords = (name: string): string =>
  name.replaceAll('_', ' ').replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

/** The undo machine also runs an apply or a redo, and then its subject starts with that word. */
export const actorName = ({ machine, subject }: Pick<ActorReport, 'machine' | 'subject'>): string =>
  (machine === 'undo' && subject?.split(' ')[0]) || machine;
