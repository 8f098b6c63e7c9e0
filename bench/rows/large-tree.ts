import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { relative } from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { RARE_WORD } from '../fixtures.js';
import { alternate, type Side, timed } from '../measure.js';
import type { Row } from '../stage.js';
import { ratioLine } from '../table.js';
import { DEEP_SEARCH, findFiles, RARE_NAMES, searchDeepTree, searchRareWord } from '../work.js';

const FILES = 20_000;
const ROUNDS = { warmUps: 3, rounds: 11 };

/** `paths` has the path at the start of each line that ripgrep must print. */
const ripgrep = (cwd: string, options: string[], paths: string[]): Side =>
  timed(
    () => promisify(execFile)(rgPath, ['--no-config', ...options, '.'], { cwd, env: {} }),
    ({ stdout }) => assert.deepEqual(stdout.match(/(?<=^\.\/)[^:\n]+/gm)?.sort(), paths),
  );

export const find: Row = async (stage) => {
  async function besideRipgrep(work: string, folder: string, pattern: string, paths: string[]) {
    const times = await alternate(
      ROUNDS,
      findFiles(await stage.serverFs(folder), pattern, paths),
      ripgrep(folder, ['--files', `--glob=${pattern}`], paths),
    );
    return ratioLine(work, times, { against: '`rg --files`', atMost: 1.5 });
  }

  const { folder, rarePaths } = stage.fixtures.tree(FILES);
  const peer = await stage.peer(folder);
  const besidePeer = await alternate(
    { warmUps: 1, rounds: 3 },
    findFiles(await stage.serverFs(folder), RARE_NAMES, rarePaths),
    timed(
      () => peer.call('search_files', { path: folder, pattern: RARE_NAMES }),
      ({ content }) => {
        const paths = content.split('\n').map((path) => relative(folder, path));
        assert.deepEqual(paths.sort(), rarePaths);
      },
    ),
  );
  const deep = stage.fixtures.deep();
  const tenPaths = Array.from({ length: 10 }, (_, digit) => deep.pathOf(12_330 + digit));
  const work = 'Find 20 names in 20,000 files';
  return [
    ratioLine(work, besidePeer, { against: 'peer', atMost: 0.05 }),
    await besideRipgrep(work, folder, RARE_NAMES, rarePaths),
    await besideRipgrep('Find 10 names in the deep tree', deep.folder, '**/1233?.js', tenPaths),
  ];
};

export const search: Row = async (stage) => {
  const literal = ['--line-number', '--fixed-strings'];
  const { folder, rarePaths } = stage.fixtures.tree(FILES);
  const flat = await alternate(
    ROUNDS,
    searchRareWord(await stage.serverFs(folder), rarePaths),
    ripgrep(folder, [...literal, RARE_WORD], rarePaths),
  );
  const deepFolder = stage.fixtures.deep().folder;
  const deep = await alternate(
    ROUNDS,
    searchDeepTree(await stage.serverFs(deepFolder)),
    ripgrep(deepFolder, [...literal, DEEP_SEARCH.query], DEEP_SEARCH.paths),
  );
  const target = { against: 'ripgrep', atMost: 1.3 };
  return [
    ratioLine('Search 20,000 files for a word', flat, target),
    ratioLine('Search the deep tree, 25,000 files in 11,000 folders', deep, target),
  ];
};
