import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createSnapshots } from '../../bridge/snapshots/create-snapshots.js';
import { alternate, type Side, timed } from '../measure.js';
import type { Row, Stage } from '../stage.js';
import { ratioLine } from '../table.js';

const run = promisify(execFile);
const FILTERS = { allow_hidden: false, default_deny: true, extra_deny_globs: [] };
const AGAINST = '`git add -A`';

/** Each call of a side copies what has changed in `folder`, to a store that starts empty. */
type OpenStore = (folder: string, storeDir: string, files: number) => Promise<Side>;

/** It is called directly, since a task's own time would drown that of a repeat snapshot. */
const openOurs: OpenStore = async (root, stateDir, files) => {
  const snapshots = createSnapshots({ stateDir, log: console });
  const workdir = { alias: 'work', root, filters: FILTERS, reservedPaths: [] };
  let tasks = 0;
  let objects = files;
  return timed(
    () => snapshots.capture(workdir, `task-${++tasks}`, 'before', new AbortController().signal),
    (coverage) => {
      assert.deepEqual(coverage, { coverage: 'whole' });
      const stored = readdirSync(join(stateDir, 'snapshots/v1/objects')).length;
      assert.ok(stored > objects, 'the snapshot copied too little');
      objects = stored;
    },
  );
};

const openGit: OpenStore = async (folder, gitDir, files) => {
  const git = (...args: string[]) =>
    run('git', ['--git-dir', gitDir, '--work-tree', folder, ...args], {
      cwd: folder,
      env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' },
      maxBuffer: 2 ** 26,
    });
  await git('init');
  return timed(
    () => git('add', '-A'),
    async () => assert.ok((await git('ls-files')).stdout.split('\n').length > files),
  );
};

async function compare({ fixtures }: Stage, files: number, firstRounds: number) {
  const { folder } = fixtures.tree(files);
  let edits = 0;

  function sidesOf(open: OpenStore): { first: Side; repeat: Side } {
    let take: Side;
    return {
      async first() {
        take = await open(folder, fixtures.emptyFolder(), files);
        // Otherwise one side would wait for the disk to take what the other wrote.
        await run('sync', ['--file-system', folder]);
        return take();
      },
      repeat() {
        writeFileSync(join(folder, 'edited.txt'), `edit ${++edits}\n`);
        return take();
      },
    };
  }

  const [ours, git] = [sidesOf(openOurs), sidesOf(openGit)];
  const first = await alternate({ warmUps: 0, rounds: firstRounds }, ours.first, git.first);
  await run('sync', ['--file-system', folder]);
  const repeat = await alternate({ warmUps: 2, rounds: 9 }, ours.repeat, git.repeat);
  const size = `${files.toLocaleString('en')} files`;
  return [
    ratioLine(`First snapshot of ${size}`, first, { against: AGAINST, atMost: 1 }),
    ratioLine(`Repeat snapshot of ${size}`, repeat, { against: AGAINST, atMost: 1.5 }),
  ];
}

export const snapshot: Row = (stage) => compare(stage, 20_000, 3);
export const largeSnapshot: Row = (stage) => compare(stage, 200_000, 1);
