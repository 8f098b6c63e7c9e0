import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { relative } from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { RARE_WORD } from '../fixtures.js';
import { alternate, timed } from '../measure.js';
import { deepRepository } from '../repository.js';
import type { Row } from '../stage.js';
import { ratioLine } from '../table.js';
import { findRareFiles, RARE_NAMES, searchRareWord } from '../work.js';

const FILES = 20_000;

const runRipgrep = (cwd: string, ...options: string[]) =>
  promisify(execFile)(rgPath, ['--no-config', ...options, '.'], { cwd, env: {} });

export const find: Row = async (stage) => {
  const { folder, rarePaths } = stage.fixtures.tree(FILES);
  const [ours, peer] = [await stage.serverFs(folder), await stage.peer(folder)];
  const times = await alternate(
    { warmUps: 1, rounds: 3 },
    findRareFiles(ours, rarePaths),
    timed(
      () => peer.call('search_files', { path: folder, pattern: RARE_NAMES }),
      ({ content }) => {
        const paths = content.split('\n').map((path) => relative(folder, path));
        assert.deepEqual(paths.sort(), rarePaths);
      },
    ),
  );
  const besideRipgrep = await alternate(
    { warmUps: 5, rounds: 31 },
    findRareFiles(ours, rarePaths),
    timed(
      () => runRipgrep(folder, '--files', `--glob=${RARE_NAMES}`),
      ({ stdout }) => assert.deepEqual(stdout.match(/(?<=^\.\/).+/gm)?.sort(), rarePaths),
    ),
  );
  const work = 'Find 20 names in 20,000 files';
  return [
    ratioLine(work, times, { against: 'peer', atMost: 0.05 }),
    ratioLine(work, besideRipgrep, { against: '`rg --files`', atMost: 1.5 }),
  ];
};

export const search: Row = async (stage) => {
  const { folder, rarePaths } = stage.fixtures.tree(FILES);
  const times = await alternate(
    { warmUps: 5, rounds: 31 },
    searchRareWord(await stage.serverFs(folder), rarePaths),
    timed(
      () => runRipgrep(folder, '--line-number', '--fixed-strings', RARE_WORD),
      ({ stdout }) => assert.deepEqual(stdout.match(/(?<=^\.\/)[^:]+/gm)?.sort(), rarePaths),
    ),
  );
  const { folder: deep } = deepRepository(stage, 25_000);
  const { call } = await stage.serverFs(deep);
  const query = 'compute(12339);';
  const deepTimes = await alternate(
    { warmUps: 5, rounds: 15 },
    timed(
      () => call('search_text', { workdir: 'work', query }),
      ({ total }) => assert.equal(total, 10),
    ),
    timed(
      () => runRipgrep(deep, '--line-number', '--fixed-strings', query),
      ({ stdout }) => assert.equal(stdout.match(/\n/g)?.length, 10),
    ),
  );
  const target = { against: 'ripgrep', atMost: 1.3 };
  return [
    ratioLine('Search 20,000 files for a word', times, target),
    ratioLine('Search 25,000 files in 9,000 folders', deepTimes, target),
  ];
};
