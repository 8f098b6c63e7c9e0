import assert from 'node:assert/strict';
import { readdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { markedTaskIds } from '../../../leases/blocked.js';
import { findSuspects } from '../../../leases/suspects.js';
import { until } from '../../../test/support/processes.js';
import { spawnServerFs } from '../../../test/support/server-process.js';
import { tryToKill } from '../faults.js';
import type { Site } from '../site.js';

/** If a killed guard has blocked the workdir, checks that this is said, and does as the owner would. */
export async function recoverWorkdir(site: Site, view: Record<string, string>) {
  const { stateDir, workdir, deployment } = site;
  if (!markedTaskIds(stateDir).has(view.task_id!)) return;
  assert.match(String(view.error_message), /serverfs recover/, 'the task does not say what to do');
  const file = { workdir: 'app', path: 'blocked', content: '' };
  const { code } = await deployment.server.fail('create_text_file', file);
  assert.equal(code, 'WORKDIR_RECOVERY_REQUIRED');

  await until(
    () => findSuspects(view.task_id, undefined).map(({ pid }) => tryToKill(pid)).length === 0,
  );
  const recover = spawnServerFs(['recover', 'app', '--yes', '--state-dir', stateDir]);
  recover.child.stdin.end();
  await recover.exited;
  assert.equal((await recover.stop()).code, 0, `it could not be freed: ${recover.lines.join()}`);

  // The empty folders of Codex's sandbox are the guard's to remove.
  for (const name of readdirSync(workdir).filter((each) => /^\.(?!serverfs-tmp-)/.test(each))) {
    rmdirSync(join(workdir, name));
  }
}
