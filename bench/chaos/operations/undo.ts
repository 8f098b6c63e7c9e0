import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { onceFree } from '../checks.js';
import type { Operation } from '../trial.js';
import { runCommand } from './follow-task.js';
import { watching } from './watching.js';

const FILES_PER_FOLDER = 25;

/** Every kind of change that undo takes back. */
const CHANGES = [
  'for file in edited/*; do echo more >> $file; done',
  'chmod 755 edited/1*',
  'cp -r edited added',
  'rm -r deleted',
  'ln -sf edited/2 link',
  'touch a-first',
].join(' && ');

/** Undo and redo are one operation in two directions, and must both survive a fault. */
const moving = (redo: boolean): Operation => ({
  faults: ['kill Bridge', 'kill server', 'fill state', 'fill workdir'],
  moments: { sent: 40, writing: 25 },
  async run(trial) {
    const { site, reach } = trial;
    const { workdir, deployment } = site;
    writeProject(workdir);
    const original = readTree(workdir);
    const task_id = await runCommand(site, CHANGES);
    const changed = readTree(workdir);
    assert('a-first' in changed, 'the task did not make its changes');
    if (redo) await deployment.server.call('undo_agent_task', { task_id });
    const [start, goal] = redo ? [original, changed] : [changed, original];

    let isAcknowledged = false;
    await watching(
      workdir,
      () => reach('writing'),
      () =>
        trial.disturb(async () => {
          reach('sent');
          await deployment.server.call('undo_agent_task', { task_id, redo });
          isAcknowledged = true;
        }),
    );
    // If only the server was killed, the undo goes on, and a dry run waits for its end.
    await onceFree(() =>
      deployment.server.call('undo_agent_task', { task_id, redo, dry_run: true }),
    );
    const left = readTree(workdir);
    for (const [path, entry] of Object.entries(left)) {
      const isWhole = [goal[path], start[path]].includes(entry) || entry.startsWith('folder');
      assert(
        isWhole || path.includes('.serverfs-tmp-'),
        `${path} is neither as before nor as after`,
      );
    }
    const isDone = isDeepStrictEqual(left, goal);
    assert(isDone || !isAcknowledged, 'an acknowledged undo is not complete');

    await deployment.server.call('undo_agent_task', { task_id, redo });
    assert.deepEqual(readTree(workdir), goal);
    await deployment.server.call('undo_agent_task', { task_id, redo: !redo });
    assert.deepEqual(readTree(workdir), start, 'the way back was lost');
    if (isDone) return 'done';
    return isDeepStrictEqual(left, start) ? 'not begun' : 'half done';
  },
});

export const undo = moving(false);
export const redo = moving(true);

function writeProject(workdir: string) {
  for (const folder of ['edited', 'deleted']) {
    mkdirSync(join(workdir, folder));
    for (let index = 0; index < FILES_PER_FOLDER; index++) {
      writeFileSync(join(workdir, folder, String(index)), `${folder} ${index}\n`.repeat(2000));
    }
  }
  symlinkSync('edited/1', join(workdir, 'link'));
}

function readTree(root: string) {
  const tree: Record<string, string> = {};
  for (const path of readdirSync(root, { recursive: true, encoding: 'utf8' })) {
    const at = join(root, path);
    const stats = lstatSync(at);
    if (stats.isDirectory()) tree[path] = `folder ${stats.mode}`;
    else if (stats.isSymbolicLink()) tree[path] = `link ${readlinkSync(at)}`;
    else {
      tree[path] =
        `file ${stats.mode} ${createHash('sha256').update(readFileSync(at)).digest('hex')}`;
    }
  }
  return tree;
}
