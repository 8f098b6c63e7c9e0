import type { Readable } from 'node:stream';
import { MAX_FRAME_BYTES } from '../../contract/limits.js';
import { LineSplitter } from '../../wire/lines.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/**
 * Yields each line with its newline, and at the end whatever has none. Reading stops at the first
 * line that grows past the limit, which is yielded unfinished. The stream is left open.
 */
export async function* readFrames(stream: Readable): AsyncGenerator<Buffer, void> {
  const splitter = new LineSplitter(MAX_FRAME_BYTES);
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    for (const { kind, bytes } of splitter.split(chunk as Buffer)) {
      yield bytes;
      if (kind === 'tooLong') return;
    }
  }
  const rest = splitter.flush();
  if (rest.length > 0) yield rest;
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
