import { type Output, oneLine } from '../output.js';
import { drawnLines, drawnText } from './drawing.js';
import type { Part } from './part.js';
import { child, type Element, findAll } from './xml.js';

export async function readSlides(main: Part, root: Element, output: Output): Promise<void> {
  const ids = findAll(child(root, 'sldIdLst'), 'sldId');
  for (const [index, { attributes }] of ids.entries()) {
    const [part] = await main.related(attributes.id);
    if (!part) continue;
    const slide = child(await part.read(), 'sld');
    const isHidden = ['0', 'false'].includes(slide?.attributes.show ?? '');
    output.mark(`Slide ${index + 1} of ${ids.length}${isHidden ? ', hidden' : ''}`);
    output.add((await drawnLines(part, slide)).join('\n'));

    for (const page of await part.related('notesSlide')) {
      const notes = (await drawnLines(page, await page.read())).join('\n');
      if (notes.trim() !== '') output.add(`[Notes]\n${notes}`);
    }
    for (const comment of findAll(await part.readRelated('comments'), 'cm')) {
      output.add(`[Comment: ${oneLine(child(comment, 'text')?.text ?? drawnText(comment))}]`);
    }
  }
}
