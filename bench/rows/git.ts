import assert from 'node:assert/strict';
import { writeFiles } from '../../test/support/scratch.js';
import { alternate, timed } from '../measure.js';
import { newRepository } from '../repository.js';
import type { Row } from '../stage.js';
import { ratioLine } from '../table.js';

const workdir = 'work';

export const gitTools: Row = async (stage) => {
  async function serve(changed: number) {
    const { folder, git } = newRepository(stage, changed);
    const paths = git('ls-files').trim().split('\n');
    writeFiles(folder, Object.fromEntries(paths.map((path) => [path, `${path}\n`])));
    const { call } = await stage.serverFs(folder, '--git');
    async function readAllPages() {
      let files = 0;
      for (let offset = 0; offset !== undefined; ) {
        const page = await call('inspect_git', { workdir, view: 'diff', offset });
        files += page.patch.match(/^diff --git/gm)?.length ?? 0;
        offset = page.next_offset;
      }
      return files;
    }
    return timed(readAllPages, (files) => assert.equal(files, changed));
  }
  const pages = await alternate({ warmUps: 1, rounds: 3 }, await serve(5000), await serve(500));

  const { folder, git } = newRepository(stage, 2000);
  writeFiles(folder, { 'new.txt': 'new\n' });
  const { call } = await stage.serverFs(folder, '--git');
  const status = await alternate(
    { warmUps: 3, rounds: 21 },
    timed(
      () => call('inspect_git', { workdir }),
      ({ files }) => assert.equal(files.length, 1),
    ),
    timed(
      async () => git('status', '--porcelain'),
      (output) => assert.equal(output, '?? new.txt\n'),
    ),
  );
  return [
    ratioLine('All pages of a diff of 5,000 files', pages, { against: '500 files', atMost: 12 }),
    ratioLine('Git status of 2,000 files', status, { against: '`git status`', atMost: 3 }),
  ];
};
