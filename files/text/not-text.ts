import { documentKindOf, explainOtherFormat } from '../../documents/formats.js';
import type { Folder, Workdir } from '../../settings/settings.js';

/** A folder that is served to a chat also says whether its files can be downloaded. */
type MaybeServed = Folder & Partial<Pick<Workdir, 'binaryTransfer' | 'maxBinaryTransferBytes'>>;

/** Says why a file is not text, and how to get it. */
export function explainBinary(
  folder: MaybeServed,
  path: string,
  head: Buffer,
  size: number,
): string {
  const advice = downloadAdvice(folder, size);
  if (documentKindOf(path, head)) {
    return `is a PDF or Office document, not text. With --extras it can be read and searched, but never edited. ${advice}`;
  }
  return (
    explainOtherFormat(path, head) ??
    `holds NUL bytes, so it is not text. ${advice} If it is UTF-16 with no byte order mark, pass \`encoding\`.`
  );
}

function downloadAdvice(folder: MaybeServed, size: number): string {
  const { binaryTransfer, maxBinaryTransferBytes: limit = 0 } = folder;
  if (!binaryTransfer) {
    return 'download_binary_file could fetch it, but binary transfer is off in this workdir. Only the person at the server can turn it on.';
  }
  return size > limit
    ? `At ${size} bytes it is too large for download_binary_file, whose limit is ${limit}.`
    : 'download_binary_file fetches it.';
}
