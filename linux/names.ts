import { isUtf8 } from 'node:buffer';

// A name on Linux is any bytes, but a path in JSON is text. So a byte that is not part of a UTF-8
// character is spelled as U+FFFD, `x` and two hex digits: the Latin-1 name `café` is `caf�xE9`.
// In a real name that looks like this, the U+FFFD is spelled out as its three bytes. So no two
// names have the same spelling, and every other name is spelled as itself.

/** What `node:fs` takes for a path. It is a buffer only if a name in it is escaped. */
export type SystemPath = string | Buffer;

/** The spelling of a name, or of a path, from its bytes. */
export function spellPath(bytes: Buffer): string {
  const text = bytes.toString();
  if (!text.includes(MARK)) return text;
  let spelled = '';
  for (let at = 0; at < bytes.length; ) {
    const length = [1, 2, 3, 4].find((n) => isUtf8(bytes.subarray(at, at + n)));
    const piece = bytes.subarray(at, at + (length ?? 1));
    const isPlain = length !== undefined && !hasEscapeAt(bytes, at);
    spelled += isPlain ? piece.toString() : escapeBytes(piece);
    at += piece.length;
  }
  return spelled;
}

/** The bytes of a spelled path. A name that `spellPath` would never give stands for itself. */
export const pathBytes = (path: string): Buffer =>
  hasEscapes(path)
    ? Buffer.from(path.split('/').map(nameAsLatin1).join('/'), 'latin1')
    : Buffer.from(path);

export const hasEscapes = (path: string): boolean => path.includes(MARK) && ESCAPE.test(path);

/** For `node:fs`. */
export const toSystemPath = (path: string): SystemPath =>
  hasEscapes(path) ? pathBytes(path) : path;

/** For a libc function, which needs a NUL after the bytes. */
export const toCString = (path: SystemPath): SystemPath =>
  typeof path === 'string' ? path : Buffer.concat([path, Buffer.of(0)]);

/** A path as programs that assume UTF-8 show it, with a bare U+FFFD for what is invalid. */
export const lossyPath = (path: string): string =>
  hasEscapes(path) ? pathBytes(path).toString() : path;

const MARK = '\uFFFD';
/** No ASCII byte has an escape, so an escape can never hide a `/`, a `.` or a NUL. */
const ESCAPE = /\uFFFDx([89A-F][0-9A-F])/;
const ESCAPE_BYTES = 6;

const escapeBytes = (bytes: Buffer): string =>
  bytes.toString('hex').toUpperCase().replace(/../g, `${MARK}x$&`);

const hasEscapeAt = (bytes: Buffer, at: number): boolean =>
  bytes.toString('hex', at, at + 3) === 'efbfbd' &&
  ESCAPE.test(bytes.toString('utf8', at, at + ESCAPE_BYTES));

/** One character for each byte. */
function nameAsLatin1(name: string): string {
  const parts = name.split(ESCAPE).map((part, n) => Buffer.from(part, n % 2 ? 'hex' : 'utf8'));
  const unescaped = Buffer.concat(parts);
  return (spellPath(unescaped) === name ? unescaped : Buffer.from(name)).toString('latin1');
}
