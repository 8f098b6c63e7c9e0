import { extname } from 'node:path';
import { lookup } from 'mrmime';

export function mediaTypeOf(path: string): string {
  const extension = extname(path).toLowerCase();
  return CORRECTIONS[extension] ?? lookup(extension) ?? 'application/octet-stream';
}

/** The type of an image that models can view. It goes by the first bytes: a model rejects a wrong type. */
export function viewableImageType(bytes: Buffer): string | undefined {
  const head = bytes.toString('hex', 0, 12);
  return Object.entries(IMAGE_SIGNATURES).find(([, signature]) => signature.test(head))?.[0];
}

/** What to call a file whose first bytes are those of a well-known binary format. */
export function binaryFormatOf(path: string, bytes: Buffer): string | undefined {
  const image = viewableImageType(bytes);
  if (image) return `a ${image.slice('image/'.length).toUpperCase()} image`;
  const head = bytes.toString('hex', 0, 16);
  const format = Object.entries(FORMAT_SIGNATURES).find(([, start]) => start.test(head))?.[0];
  // Office files and many others are archives, so the extension says more than the bytes.
  const extension = extname(path).slice(1).toUpperCase();
  const isPackaged = format === ZIP && extension !== '' && extension !== 'ZIP';
  return isPackaged ? `${ZIP} in the ${extension} format` : format;
}

const OFFICE = 'application/vnd.openxmlformats-officedocument';

/** mrmime leaves out vendors' types, and takes TypeScript for video. */
const CORRECTIONS: Readonly<Record<string, string>> = {
  '.c': 'text/x-c',
  '.py': 'text/x-python',
  '.rs': 'text/x-rust',
  '.sh': 'application/x-sh',
  '.ts': 'text/x-typescript',
  '.tar': 'application/x-tar',
  '.ico': 'image/vnd.microsoft.icon',
  '.xls': 'application/vnd.ms-excel',
  '.ppt': 'application/vnd.ms-powerpoint',
  '.docx': `${OFFICE}.wordprocessingml.document`,
  '.xlsx': `${OFFICE}.spreadsheetml.sheet`,
  '.pptx': `${OFFICE}.presentationml.presentation`,
};

const IMAGE_SIGNATURES = {
  'image/png': /^89504e47/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^47494638/,
  'image/webp': /^52494646.{8}57454250/,
};

const ZIP = 'a ZIP archive';

const FORMAT_SIGNATURES = {
  [ZIP]: /^504b0(?:304|506)/,
  'an Office document of the older kind': /^d0cf11e0a1b11ae1/,
  'a compressed file': /^(?:1f8b08|425a683.314159|fd377a585a00|28b52ffd|377abcaf271c|526172211a07)/,
  'an SQLite database': /^53514c69746520666f726d6174203300/,
  'a compiled program or library': /^(?:7f454c46|0061736d|cafebabe|cffaedfe|4d5a9000)/,
  'a TIFF image': /^(?:49492a00|4d4d002a)/,
  'a sound, video or image file':
    /^(?:0000.{4}66747970|4944330[234]|4f67675300|664c614300|1a45dfa3|52494646.{8}(?:57415645|41564920))/,
  'a font': /^(?:774f46(?:46|32)|4f54544f00|0001000000)/,
};
