import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { writeFiles } from '../../../test/support/scratch.js';
import type { Operation } from '../trial.js';
import { readTree } from './project.js';
import { watching } from './watching.js';

const PATHS = Array.from({ length: 30 }, (_, index) => `batch-${index}`);

/** One `edit_text_files`, which `undo_change` must take back however far it got. */
export const batch: Operation = {
  faults: ['kill server', 'fill workdir'],
  moments: { sent: 40, drafting: 20, renaming: 10 },
  async run(trial) {
    const { workdir, deployment } = trial.site;
    const call = (tool: string, args: object) =>
      deployment.server.call(tool, { workdir: 'app', ...args });
    const latest = async () => (await call('list_changes', { limit: 1 })).changes[0]?.change_id;
    writeFiles(workdir, Object.fromEntries(PATHS.map((path) => [path, `old ${path}\n`])));
    const [original, earlier] = [readTree(workdir), await latest()];
    const edits = [{ old_text: 'old', new_text: 'new' }];
    const files = await Promise.all(
      PATHS.map(async (path) => ({
        path,
        edits,
        expected_revision: (await call('stat_file', { path })).revision,
      })),
    );

    let acknowledged: string | undefined;
    await watching(
      workdir,
      (name) => trial.reach(name.startsWith('.') ? 'drafting' : 'renaming'),
      () =>
        trial.disturb(async () => {
          trial.reach('sent');
          acknowledged = (await call('edit_text_files', { files })).change_id;
        }),
    );
    const left = readTree(workdir);
    const edited = PATHS.filter((path) => left[path] !== original[path]);
    for (const path of edited) assert(left[path]?.endsWith(` new ${path}\n`), `${path} is torn`);

    const change_id = await latest();
    assert.equal(change_id !== earlier, edited.length > 0, 'the history and the files disagree');
    assert.equal(acknowledged ?? change_id, change_id, 'an acknowledged change is not the latest');
    if (edited.length > 0) await deployment.server.call('undo_change', { change_id });
    assert(isDeepStrictEqual(readTree(workdir), original), 'the workdir is not as it was');
    if (edited.length === PATHS.length) return 'done';
    return edited.length === 0 ? 'not begun' : 'half done';
  },
};
