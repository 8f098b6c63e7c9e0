import { HAS_PASSWORD } from './job.js';

/** The parser for a file, by its name and first bytes. */
export function documentKindOf(path: string, head: Buffer): 'pdf' | 'office' | undefined {
  // Viewers take a PDF whose header lies anywhere in its first kilobyte.
  if (/\.pdf$/i.test(path) && head.subarray(0, 1024).includes('%PDF-')) return 'pdf';
  if (/^%PDF-\d\.\d *[\r\n%]/.test(head.toString('latin1', 0, 12))) return 'pdf';
  return OFFICE_NAME.test(path) && head.toString('hex', 0, 4) === ZIP ? 'office' : undefined;
}

/** Why a document in a format that has no parser cannot be read. */
export function explainOtherFormat(path: string, head: Buffer): string | undefined {
  if (/\.od[tsp]$/i.test(path))
    return 'is an OpenDocument file. Save it as DOCX, XLSX, PPTX or PDF.';
  if (head.toString('hex', 0, 8) !== COMPOUND_FILE) return undefined;
  // Office keeps an encrypted document in the container of its old formats.
  if (OFFICE_NAME.test(path)) return `${HAS_PASSWORD} If it has none, it is in an old format.`;
  const [, old] = /\.(doc|xls|ppt)$/i.exec(path) ?? [];
  return old && `is in Office's old binary format. Save it as .${old.toLowerCase()}x or as a PDF.`;
}

const OFFICE_NAME = /\.(?:do[ct]|xl[st]|p[po]t|pps)[xm]$/i;
const ZIP = '504b0304';
const COMPOUND_FILE = 'd0cf11e0a1b11ae1';
