import assert from 'node:assert/strict';
import { alternate, timed } from '../measure.js';
import { PHRASE, writePapers } from '../paper-jobs.js';
import type { Row } from '../stage.js';
import { amount } from '../table.js';

export const documents: Row = async (stage) => {
  const folder = stage.fixtures.emptyFolder();
  writePapers(folder);
  const search = ({ call }) =>
    timed(
      () => call('search_text', { workdir: 'work', query: PHRASE }),
      ({ total }) => assert.equal(total, 100),
    );
  const [again, first] = await alternate(
    { warmUps: 1, rounds: 3 },
    search(await stage.serverFs(folder, '--extras')),
    async () => search(await stage.serverFs(folder, '--extras'))(),
  );
  return [
    {
      work: 'Search 200 documents a second time',
      ours: amount(again, 'ms'),
      reference: `${amount(first, 'ms')} (the first time)`,
      result: amount(again, 'ms'),
      target: '< 1,000 ms',
      holds: again < 1000,
    },
  ];
};
