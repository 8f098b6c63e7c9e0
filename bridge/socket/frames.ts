import type { Readable } from 'node:stream';
import { MAX_FRAME_BYTES } from '../../contract/limits.js';

const NEWLINE = 0x0a;
const utf8 = new TextDecoder('utf-8', { fatal: true });

/**
 * Yields each line with its newline, and at the end whatever has none. Reading stops at the first
 * line that grows past the limit, which is yielded unfinished. The stream is left open.
 */
export async function* readFrames(stream: Readable): AsyncGenerator<Buffer, void> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    for (const piece of splitAfterNewlines(chunk as Buffer)) {
      pieces.push(piece);
      size += piece.length;
      if (size <= MAX_FRAME_BYTES && !isComplete(piece)) continue;
      yield Buffer.concat(pieces);
      if (size > MAX_FRAME_BYTES) return;
      pieces = [];
      size = 0;
    }
  }
  if (size > 0) yield Buffer.concat(pieces);
}

export const encodeFrame = (message: object): Buffer => Buffer.from(`${JSON.stringify(message)}\n`);

/** `undefined` if the frame is not JSON in UTF-8. */
export function decodeFrame(frame: Buffer): unknown {
  try {
    return JSON.parse(utf8.decode(frame));
  } catch {
    return undefined;
  }
}

export const isOversize = (frame: Buffer): boolean => frame.length > MAX_FRAME_BYTES;

export const isComplete = (frame: Buffer): boolean => frame.at(-1) === NEWLINE;

function* splitAfterNewlines(chunk: Buffer): Generator<Buffer, void> {
  for (let start = 0; start < chunk.length; ) {
    const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
    yield chunk.subarray(start, end);
    start = end;
  }
}
