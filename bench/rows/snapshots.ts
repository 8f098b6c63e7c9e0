import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createLog } from '../../cli/log.js';
import { diffChange } from '../../history/diff/diff.js';
import { History } from '../../history/history.js';
import { beginChange, endChange } from '../../history/record-task.js';
import { readHistorySettings } from '../../settings/history.js';
import { alternate, type Side, timed } from '../measure.js';
import type { Row, Stage } from '../stage.js';
import { ratioLine } from '../table.js';

const run = promisify(execFile);
const FILTERS = { allow_hidden: false, default_deny: true, extra_deny_globs: [] };
const AGAINST = '`git add -A`';

const EDITED = 'edited.txt';
const edit = (folder: string) => writeFileSync(join(folder, EDITED), `${randomUUID()}\n`);
const readEdited = (folder: string) => readFileSync(join(folder, EDITED), 'utf8');

/** Each call of the side copies what has changed in `folder`, to a store that starts empty. */
type OpenStore = (folder: string, storeDir: string) => Promise<Side>;

/** It is called directly, since a task's own time would drown that of a repeat snapshot. */
const openOurs: OpenStore = async (root, stateDir) => {
  const history = new History(readHistorySettings(stateDir, { env: {} }), createLog('WARNING'));
  const workdir = { alias: 'work', root, filters: FILTERS, reservedPaths: [] };
  const { signal } = new AbortController();
  let tasks = 0;
  return timed(
    () => beginChange(history, workdir, { kind: 'task', id: `task-${++tasks}` }, { signal }),
    async (coverage) => {
      assert.equal(coverage, undefined, 'something was left out');
      const [task_id, saved] = [`task-${tasks}`, readEdited(root)];
      edit(root);
      await endChange(history, workdir, task_id, { signal });
      const { files, diff } = await diffChange(history, workdir, task_id, { offset: 0 });
      assert.deepEqual(files, [{ path: EDITED, change: 'modified' }]);
      assert.ok(diff.includes(`-${saved}`));
    },
  );
};

const openGit: OpenStore = async (folder, gitDir) => {
  const git = (...args: string[]) =>
    run('git', ['--git-dir', gitDir, '--work-tree', folder, ...args], {
      cwd: folder,
      env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' },
    });
  await git('init');
  return timed(
    () => git('add', '-A'),
    async () => assert.equal((await git('show', `:${EDITED}`)).stdout, readEdited(folder)),
  );
};

async function compare({ fixtures }: Stage, files: number, firstRounds: number) {
  const { folder } = fixtures.tree(files);
  edit(folder);

  function sidesOf(open: OpenStore): { first: Side; repeat: Side } {
    let take: Side;
    return {
      async first() {
        take = await open(folder, fixtures.emptyFolder());
        // Otherwise one side would wait for the disk to take what the other wrote.
        await run('sync', ['--file-system', folder]);
        return take();
      },
      repeat() {
        edit(folder);
        return take();
      },
    };
  }

  const [ours, git] = [sidesOf(openOurs), sidesOf(openGit)];
  const first = await alternate({ warmUps: 0, rounds: firstRounds }, ours.first, git.first);
  await run('sync', ['--file-system', folder]);
  const repeat = await alternate({ warmUps: 2, rounds: 7 }, ours.repeat, git.repeat);
  const size = `${files.toLocaleString('en')} files`;
  return [
    ratioLine(`First snapshot of ${size}`, first, { against: AGAINST, atMost: 1 }),
    ratioLine(`Repeat snapshot of ${size}`, repeat, { against: AGAINST, atMost: 1.5 }),
  ];
}

export const snapshot: Row = (stage) => compare(stage, 20_000, 3);
export const largeSnapshot: Row = (stage) => compare(stage, 200_000, 1);
