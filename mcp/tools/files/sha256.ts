import { subtle } from 'node:crypto';

/** In hex. The work is done on another thread, so that other calls go on. */
export const sha256 = async (bytes: Uint8Array): Promise<string> =>
  Buffer.from(await subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>)).toString('hex');
