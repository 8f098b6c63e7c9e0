import { documentKindOf, explainCompoundFile } from '../../documents/formats.js';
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
  const kind = documentKindOf(path, head);
  const format = kind === 'pdf' ? 'a PDF document' : binaryFormatOf(path, head);
  const advice = kind
    ? `With --extras it can be read and searched, but never edited. ${downloadAdvice(folder, size)}`
    : downloadAdvice(folder, size);
  return explainCompoundFile(path, head) ?? (format && `is ${format}, not text. ${advice}`);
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
