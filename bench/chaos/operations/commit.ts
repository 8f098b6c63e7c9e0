import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findSuspects } from '../../../leases/suspects.js';
import { gitIn, IDENTITY } from '../../../test/support/git.js';
import { until } from '../../../test/support/processes.js';
import { writeFiles } from '../../../test/support/scratch.js';
import type { Operation } from '../trial.js';

const NAMES = ['a.txt', 'b.txt', 'c.txt'];
const COMMITS_AFTER_FAULT = 2;
const GIT_LIMIT_MS = 10_000;

const contentOf = (version: number) => `<${version}>\n${'some text\n'.repeat(4000)}`;
const filesAt = (version: number) =>
  Object.fromEntries(NAMES.map((name) => [name, contentOf(version)]));

/** A client commits new versions of three files, while the user has other work staged. */
export const commit: Operation = {
  faults: ['kill server'],
  moments: { sent: 300, acknowledged: 300 },
  async run(trial) {
    const { site, progress, reach } = trial;
    const root = join(site.workdir, 'repo');
    const git = gitIn(root);
    writeFiles(root, { ...filesAt(0), mine: 'committed' });
    git('init', '--template=');
    writeFiles(root, { '.git/config': IDENTITY });
    git('add', '--all');
    git('commit', '--message', '0');
    writeFiles(root, { mine: 'staged' });
    git('add', 'mine');
    writeFiles(root, { mine: 'edited' });

    const request = { workdir: 'app', path: 'repo', paths: NAMES.map((name) => `repo/${name}`) };
    const { call } = site.deployment.server;
    const state = { written: 0, acknowledged: 0 };
    await trial.disturb(async () => {
      for (let left = COMMITS_AFTER_FAULT; left > 0; left -= Number(progress.hasStruck)) {
        writeFiles(root, filesAt(++state.written));
        reach('sent');
        await call('commit_changes', { ...request, message: `${state.written}` });
        state.acknowledged = state.written;
        reach('acknowledged');
      }
    });
    // The git that a killed server had started finishes its one step.
    await until(() => findSuspects(undefined, root).length === 0, GIT_LIMIT_MS);

    assert(!existsSync(join(root, '.git/index.lock')), 'the index is left locked');
    git('fsck', '--strict');
    const version = Number(git('log', '-1', '--format=%s'));
    assert([state.acknowledged, state.written].includes(version), `HEAD is at version ${version}`);
    const read = (name: string) => readFileSync(join(root, name), 'utf8');
    for (const name of NAMES) {
      assert(read(name) === contentOf(state.written), `${name} was changed on disk`);
      assert(git('show', `HEAD:${name}`) === contentOf(version), `${name} is not in the commit`);
      const isCurrent = [version, state.written].map(contentOf).includes(git('show', `:${name}`));
      assert(isCurrent, `an old version of ${name} is staged`);
    }
    const mine = [git('show', 'HEAD:mine'), git('show', ':mine'), read('mine')];
    assert.deepEqual(mine, ['committed', 'staged', 'edited'], "the user's own work has changed");
    const isStaged = git('diff', '--cached', '--name-only', '--', ...NAMES) !== '';

    writeFiles(root, filesAt(state.written + 1));
    await site.deployment.server.call('commit_changes', { ...request, message: 'Next' });
    git('commit', '--message', "The user's own");
    if (version === state.written) return 'committed';
    return isStaged ? 'staged' : 'untouched';
  },
};
