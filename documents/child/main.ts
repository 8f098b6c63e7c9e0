// The process that parses documents and pictures, one at a time. `../convert.ts` sets its limits.
import { systemCodeOf } from '../../contract/errors.js';
import { type Document, type Job, jobSchema, type Picture, Unreadable } from '../job.js';

async function run({ kind, bytes, page = 1 }: Job): Promise<Document | Picture> {
  if (kind === 'office') return (await import('./office/read.js')).readOffice(bytes);
  if (kind === 'pdf') return (await import('./pdf.js')).readPdf(bytes);
  const { LONG_SIDE, scalePicture, scalePixels } = await import('./picture.js');
  if (kind === 'picture') return scalePicture(bytes);
  return scalePixels(await (await import('./pdf.js')).drawPage(bytes, page, LONG_SIDE));
}

function explain(error: unknown): string {
  if (error instanceof Unreadable) return error.message;
  return systemCodeOf(error)?.endsWith('MODULE_NOT_FOUND')
    ? 'needs a library that is missing. Install ServerFS again.'
    : 'is damaged, or is not what its name says.';
}

process.on('message', (job) => {
  run(jobSchema.parse(job)).then(
    (result) => process.send?.({ result }),
    (error: unknown) => process.send?.({ refusal: explain(error) }),
  );
});
