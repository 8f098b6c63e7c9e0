import { Pacer } from '../pacer.js';
import { spanFrom } from './spans.js';
import { decode, type TextFile } from './text-file.js';

const SPAN = { maxLines: Number.POSITIVE_INFINITY, maxBytes: 65_536 };

/** Throws as a read would if any part of the file is not in its encoding. `stop` ends the check. */
export async function assertDecodes(text: TextFile, stop: AbortSignal): Promise<void> {
  const pacer = new Pacer();
  for (let offset = 0; offset < text.size && !stop.aborted; ) {
    if (pacer.due) await pacer.rest();
    const { bytes } = await spanFrom(text, offset, SPAN);
    decode(text, bytes);
    offset += bytes.length;
  }
}
