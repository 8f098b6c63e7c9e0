import { Pacer } from '../pacer.js';
import { UTF8 } from './encoding.js';
import { spanFrom } from './spans.js';
import { decode, type TextFile } from './text-file.js';

const SPAN = { maxLines: Number.POSITIVE_INFINITY, maxBytes: 65_536 };

/** Throws as a read would if any part of the file is not in its encoding. `stop` ends the check. */
export async function assertDecodes(text: TextFile, stop: AbortSignal): Promise<void> {
  for await (const bytes of spansOf(text, stop)) decode(text, bytes);
}

/** Whether the file is UTF-8 text that the encoding named for it reads as something else. */
export async function isMisreadUtf8(text: TextFile, stop: AbortSignal): Promise<boolean> {
  if (text.encoding === UTF8 || text.bom.length > 0) return false;
  let differs = false;
  for await (const bytes of spansOf({ ...text, encoding: UTF8 }, stop)) {
    const asUtf8 = UTF8.decode(bytes);
    if (asUtf8 === undefined || bytes.includes(0)) return false;
    differs ||= asUtf8 !== text.encoding.decode(bytes);
  }
  return differs;
}

async function* spansOf(text: TextFile, stop: AbortSignal): AsyncGenerator<Buffer> {
  const pacer = new Pacer();
  for (let offset = 0; offset < text.size && !stop.aborted; ) {
    if (pacer.due) await pacer.rest();
    const { bytes } = await spanFrom(text, offset, SPAN);
    yield bytes;
    offset += bytes.length;
  }
}
