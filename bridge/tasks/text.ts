import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';

export const sha256 = (data: string | Uint8Array): string => hash('sha256', data);

/** Sorted keys and no spaces, so that equal values hash alike. */
export const canonicalJson = (value: object): string => stringify(value) ?? '';

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** The longest beginning of `text` that fits, ending on a whole character. */
export function cutToBytes(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

/** As `cutToBytes`, with a mark where something is missing. */
export function abridge(text: string, maxBytes: number): string {
  const kept = cutToBytes(text, maxBytes);
  return kept === text ? text : `${kept}…`;
}

/** The first words of `text`, on one line. */
export const headline = (text: string, maxBytes: number): string =>
  abridge(
    text
      .trimStart()
      .slice(0, maxBytes * 4)
      .replaceAll(/\s+/g, ' ')
      .trimEnd(),
    maxBytes,
  );
