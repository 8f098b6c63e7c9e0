import { ServerFsError } from '../../contract/errors.js';
import { type Encoding, UTF8, UTF16BE, UTF16LE } from './encoding.js';

/** The encoding that a caller's `encoding` argument names. */
export async function encodingNamed(label = 'utf-8'): Promise<Encoding> {
  const spelling = label.toLowerCase().replace(/[^a-z0-9]/g, '');
  // Most calls end here, and so never load the tables of the other encodings.
  if (spelling === 'utf8') return UTF8;

  const { legacyEncoding, standardName } = await import('./legacy-encoding.js');
  const name = OTHER_SPELLINGS.get(spelling) ?? standardName(label) ?? standardName(spelling);
  if (name === undefined) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      `encoding: ${JSON.stringify(label)} is not supported. Some that are: utf-8, utf-16le, windows-1252, gbk, big5, shift_jis, euc-kr.`,
    );
  }
  const unicode = [UTF8, UTF16LE, UTF16BE].find((encoding) => encoding.name === name);
  return unicode ?? legacyEncoding(name, spelling);
}

/** Python's and Windows' names, which the standard lacks. */
const OTHER_SPELLINGS = new Map([
  ['utf8sig', 'utf-8'],
  ['utf16', 'utf-16le'],
  ['utf16le', 'utf-16le'],
  ['utf16be', 'utf-16be'],
  ['cp874', 'windows-874'],
  ['cp932', 'shift_jis'],
  ['cp936', 'gbk'],
  ['cp949', 'euc-kr'],
  ['cp950', 'big5'],
]);
