import type { IncomingMessage } from 'node:http';

/** The whole body, or `undefined` as soon as it is known to pass `maxBytes`. Rejects if cut off. */
export async function readBody(
  message: IncomingMessage,
  maxBytes: number,
): Promise<Buffer | undefined> {
  if (Number(message.headers['content-length']) > maxBytes) return undefined;

  const chunks: Buffer[] = [];
  let size = 0;
  // The connection stays open, since a server has yet to send its refusal on it.
  const body: AsyncIterable<Buffer> = message.iterator({ destroyOnReturn: false });
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}
