import type { Folder, Workdir } from '../../settings/settings.js';
import { binaryFormatOf } from '../media-type.js';

/** A folder that is served to a chat also says whether its files can be downloaded. */
type MaybeServed = Folder & Partial<Pick<Workdir, 'binaryTransfer' | 'maxBinaryTransferBytes'>>;

/** Says what a file of a well-known binary format is, and how to get it. */
export function explainFormat(
  folder: MaybeServed,
  path: string,
  head: Buffer,
  size: number,
): string | undefined {
  const format = binaryFormatOf(path, head);
  return format && `is ${format}, not text. ${downloadAdvice(folder, size)}`;
}

export function downloadAdvice(folder: MaybeServed, size: number): string {
  const { binaryTransfer, maxBinaryTransferBytes: limit = 0 } = folder;
  if (!binaryTransfer) {
    return 'download_binary_file could fetch it, but binary transfer is off in this workdir. Only the person at the server can turn it on.';
  }
  return size > limit
    ? `At ${size} bytes it is too large for download_binary_file, whose limit is ${limit}.`
    : 'download_binary_file fetches it.';
}
