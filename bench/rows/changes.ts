import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { writeFiles } from '../../test/support/scratch.js';
import { SMALL_TEXT } from '../fixtures.js';
import { alternate, repeat, type Side, timed } from '../measure.js';
import { countFiles, newRepository } from '../repository.js';
import type { Row, Stage } from '../stage.js';
import { ratioLine, withinLine } from '../table.js';

const run = promisify(execFile);
const workdir = 'work';

/** Where a file has the name of its folder, no history can be kept, and edits go on without. */
async function editing(stage: Stage, hasHistory: boolean): Promise<Side> {
  const [folder, stateDir] = [stage.fixtures.emptyFolder(), stage.fixtures.emptyFolder()];
  if (!hasHistory) writeFileSync(join(stateDir, 'history'), '');
  const path = 'src/lib/small.txt';
  writeFiles(folder, { [path]: `<0>\n${SMALL_TEXT}` });
  const { call } = await stage.serverFs(folder, '--write', '--state-dir', stateDir);
  let { revision } = await call('stat_file', { workdir, path });
  let version = 0;
  return timed(
    () => {
      const edits = [{ old_text: `<${version}>`, new_text: `<${++version}>` }];
      return call('edit_text_file', { workdir, path, edits, expected_revision: revision });
    },
    (edited) => {
      assert.equal(edited.change_id !== null, hasHistory);
      revision = edited.revision;
    },
  );
}

export const edit: Row = async (stage) => {
  const sides = [await editing(stage, true), await editing(stage, false)] as const;
  const times = await alternate({ warmUps: 100, rounds: 300 }, ...sides);
  return [
    ratioLine('Edit a 4 KB file, with its history', times, { against: 'without', atMost: 2 }),
    withinLine('Undo a deletion of 500 files by the chat', await undoingDeletion(stage), {
      atMost: 500,
    }),
  ];
};

async function undoingDeletion(stage: Stage) {
  const { folder } = newRepository(stage, 500);
  const { call } = await stage.serverFs(folder, '--write', '--extras');
  return repeat({ warmUps: 1, rounds: 3 }, async () => {
    const changes = [{ action: 'delete', path: 'src' }];
    const { change_id } = await call('change_paths', { workdir, changes });
    return timed(
      () => call('undo_change', { change_id }),
      () => assert.equal(countFiles(folder), 500),
    )();
  });
}

export const command: Row = async (stage) => {
  const { folder } = stage.fixtures.deep();
  const commands = ['--command=nothing=true', '--command=write=mktemp XXXXXX.log'];
  const { call } = await stage.serverFs(folder, '--write', '--extras', ...commands);
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  // Time for the spare guard to start, so that neither side pays for it.
  const afterPause =
    (side: Side): Side =>
    () =>
      setTimeout(300).then(side);
  const status = timed(
    () => run('git', ['status', '--short'], { cwd: folder, env }),
    ({ stdout }) => assert.equal(stdout, ''),
  );
  const compare = (name: string) => {
    const running = timed(
      () => call('run_command', { workdir, name }),
      async ({ task_id, status }) => {
        assert.equal(status, 'succeeded');
        const { not_covered } = await call('get_agent_task_diff', { task_id });
        assert.equal(not_covered.length, name === 'write' ? 1 : 0);
      },
    );
    return alternate({ warmUps: 1, rounds: 7 }, afterPause(running), afterPause(status));
  };
  const against = '`git status`';
  return [
    ratioLine('A command that does nothing, in the deep tree', await compare('nothing'), {
      against,
      atMost: 2,
    }),
    ratioLine('One that writes a file there', await compare('write'), { against, atMost: 5 }),
  ];
};
