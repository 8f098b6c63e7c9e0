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
