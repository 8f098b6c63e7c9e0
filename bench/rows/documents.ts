import assert from 'node:assert/strict';
import { join } from 'node:path';
import sharp from 'sharp';
import { alternate, repeat, timed } from '../measure.js';
import { PHRASE, writePapers } from '../paper-jobs.js';
import type { Row } from '../stage.js';
import { amount, withinLine } from '../table.js';

export const documents: Row = async (stage) => {
  const folder = stage.fixtures.emptyFolder();
  writePapers(folder);
  const search = ({ call }) =>
    timed(
      () => call('search_text', { workdir: 'work', query: PHRASE }),
      ({ total }: { total: number }) => assert.equal(total, 100),
    );
  const [again, first] = await alternate(
    { warmUps: 1, rounds: 3 },
    search(await stage.serverFs(folder, '--extras')),
    async () => search(await stage.serverFs(folder, '--extras'))(),
  );
  const reference = `${amount(first, 'ms')} (the first time)`;
  return [withinLine('Search 200 documents a second time', again, { atMost: 1000, reference })];
};

export const image: Row = async (stage) => {
  const folder = stage.fixtures.emptyFolder();
  const noise = { type: 'gaussian', mean: 128, sigma: 10 } as const;
  const create = { width: 4000, height: 3000, channels: 3, background: 'gray', noise } as const;
  await sharp({ create }).toFile(join(folder, 'photo.jpg'));
  const { call } = await stage.serverFs(folder, '--binary', '--extras');
  const viewing = timed(
    () => call('view_image', { workdir: 'work', path: 'photo.jpg' }),
    ({ width, height }) => assert(height < width && width < create.width),
  );
  const time = await repeat({ warmUps: 1, rounds: 3 }, viewing);
  return [withinLine('View a photo of 12 megapixels', time, { atMost: 1000 })];
};
