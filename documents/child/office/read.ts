import { type Document, Unreadable } from '../../job.js';
import { Output } from '../output.js';
import { Part } from './part.js';
import { readSlides } from './slides.js';
import { readWord } from './word.js';
import { readWorkbook } from './workbook.js';
import type { Element } from './xml.js';

type Reader = (part: Part, root: Element, output: Output) => Promise<void>;

/** By the root element of the main part. */
const READERS = new Map<string, Reader>([
  ['document', readWord],
  ['workbook', readWorkbook],
  ['presentation', readSlides],
]);

export async function readOffice(bytes: Buffer): Promise<Document> {
  const [main] = await (await Part.open(bytes)).related('officeDocument');
  const root = (await main?.read())?.children[0];
  const read = READERS.get(root?.name ?? '');
  if (!main || !root || !read) throw new Unreadable('is a ZIP archive with no Office document.');
  const output = new Output();
  await read(main, root, output);
  return output.finish();
}
