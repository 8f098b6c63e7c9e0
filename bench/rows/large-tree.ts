import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { RARE_WORD } from '../fixtures.js';
import { alternate, timed } from '../measure.js';
import type { Server } from '../servers.js';
import type { Row } from '../stage.js';
import { amount, ratioLine } from '../table.js';
import {
  assertAnswered,
  findRareFiles,
  pathsOf,
  RARE_NAMES,
  runTask,
  searchRareWord,
  WITH_CODEX,
} from '../work.js';

const FILES = 20_000;

const runRipgrep = (cwd: string, ...options: string[]) =>
  promisify(execFile)(rgPath, ['--no-config', ...options, '.'], { cwd, env: {} });

export const find: Row = async (stage) => {
  const { folder, rarePaths } = stage.fixtures.tree(FILES);
  const [ours, peer] = [await stage.serverFs(folder), await stage.peer(folder)];
  const times = await alternate(
    { warmUps: 1, rounds: 5 },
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
  return [ratioLine('Search 20,000 files for a word', times, { against: 'ripgrep', atMost: 1.2 })];
};

const SNAPSHOTS_PER_TASK = 2;
const SNAPSHOT_LIMIT_MS = 200;

export const snapshot: Row = async (stage) => {
  const { folder } = stage.fixtures.tree(FILES);
  let edits = 0;

  // The edit is made from here, while the task runs. Codex's own would add its sandbox's jitter.
  async function runEditingTask(server: Server) {
    const gate = stage.endpoint.gate();
    void gate.reached.then(() => {
      writeFileSync(join(folder, 'edited.txt'), `edit ${++edits}\n`);
      gate.release();
    });
    return runTask(server, [gate.step]);
  }

  const keeping = await stage.serverFs(folder, ...WITH_CODEX, '--extras');
  const plain = await stage.serverFs(folder, ...WITH_CODEX);
  const [withThem, without] = await alternate(
    { warmUps: 2, rounds: 9 },
    timed(
      () => runEditingTask(keeping),
      async ({ task_id }) => {
        const { files, diff } = await keeping.call('get_agent_task_diff', { task_id });
        assert.deepEqual(pathsOf(files), ['edited.txt']);
        assert.ok(diff.includes(`+edit ${edits}\n`));
      },
    ),
    timed(() => runEditingTask(plain), assertAnswered),
  );
  const each = (withThem - without) / SNAPSHOTS_PER_TASK;
  return [
    {
      work: 'A task with two repeat snapshots of 20,000 files',
      ours: amount(withThem, 'ms'),
      reference: `${amount(without, 'ms')} (no snapshots)`,
      result: `${amount(each, 'ms')} each`,
      target: `< ${SNAPSHOT_LIMIT_MS} ms`,
      holds: each < SNAPSHOT_LIMIT_MS,
    },
  ];
};
