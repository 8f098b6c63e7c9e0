// The process that parses documents and pictures, one at a time. `../convert.ts` sets its limits.
import { type Document, type Job, jobSchema, type Picture, Unreadable } from '../job.js';

async function run({ kind, bytes, page = 1 }: Job): Promise<Document | Picture> {
  if (kind === 'office') return (await import('./office/read.js').catch(missing)).readOffice(bytes);
  if (kind === 'pdf') return (await import('./pdf.js').catch(missing)).readPdf(bytes);
  const { LONG_SIDE, scalePicture, scalePixels } = await import('./picture.js').catch(missing);
  if (kind === 'picture') return scalePicture(bytes);
  const { drawPage } = await import('./pdf.js').catch(missing);
  return scalePixels(drawPage(bytes, page, LONG_SIDE));
}

function missing(): never {
  throw new Unreadable('needs a library that did not load. Install ServerFS again.');
}

function refuse(error: unknown): void {
  // WebAssembly that has trapped would misread the next file.
  if (error instanceof Error && error.name === 'RuntimeError') process.exit(1);
  const isExplained = error instanceof Unreadable;
  process.send?.({
    refusal: isExplained ? error.message : 'is damaged, or is not what its name says.',
  });
}

process.on('message', (job) => {
  run(jobSchema.parse(job)).then((result) => process.send?.({ result }), refuse);
});
