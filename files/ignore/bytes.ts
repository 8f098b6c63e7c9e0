import { closeSync, constants, openSync, readFileSync, type Stats, statSync } from 'node:fs';
import { pathBytes } from '../../linux/names.js';
import { unlessUnreadable } from '../../linux/unless.js';

/** Text with one character for each byte. Git compares names as bytes, in no encoding. */
export type ByteString = string;

/** A name or path: its bytes, or its spelling as in `linux/names.ts`. */
export type Name = string | Buffer;

export function toByteString(name: Name): ByteString {
  if (typeof name !== 'string') return name.toString('latin1');
  return NOT_ASCII.test(name) ? pathBytes(name).toString('latin1') : name;
}

const NOT_ASCII = /[\u0080-\uffff]/;

export const toBuffer = (bytes: ByteString): Buffer => Buffer.from(bytes, 'latin1');

export const statusAt = (path: ByteString): Stats | undefined =>
  unlessUnreadable(() => statSync(toBuffer(path), { throwIfNoEntry: false }));

/** A regular file's content. Like git, this passes over a file that it cannot read. */
export function readIfPresent(
  path: ByteString,
  { maxBytes = MAX_TEXT_BYTES, followLink = true } = {},
): Buffer | undefined {
  const status = statusAt(path);
  if (!status?.isFile() || status.size > maxBytes) return undefined;
  return unlessUnreadable(() => {
    const fd = openSync(
      toBuffer(path),
      constants.O_NONBLOCK | (followLink ? 0 : constants.O_NOFOLLOW),
    );
    try {
      return readFileSync(fd);
    } finally {
      closeSync(fd);
    }
  });
}

/** The file's text, without the byte order mark that some editors add. */
export const textOf = (content: Buffer | undefined): ByteString =>
  content?.toString('latin1').replace(/^\xef\xbb\xbf/, '') ?? '';

export const MAX_TEXT_BYTES = 4 * 2 ** 20;
