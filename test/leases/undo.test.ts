import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { workspaceOf } from '../../leases/workspace.js';
import { failure, startBridgeFor } from '../actors/bridge-fixture.js';
import { leaveMarker } from '../support/leave-marker.js';

test('undo needs the lease, and gives it back', async () => {
  const { bridge, settings, run, get, isFree } = await startBridgeFor('in process', {
    extras: true,
  });
  const workspace = workspaceOf(settings, settings.workdirs[0]!);
  const created = join(workspace.root, 'new');
  const { id, puppet } = await run();
  writeFileSync(created, '');
  puppet.finish('Done.');
  await get(id, 45);
  const undo = () => bridge.call('task.undo', { task_id: id });

  const lease = workspace.acquireLease();
  await expect(undo()).rejects.toMatchObject(failure('WORKDIR_BUSY'));
  expect(existsSync(created)).toBe(true);
  lease.release();

  expect(await Promise.allSettled([undo(), undo()])).toMatchObject([
    { value: { undone: true } },
    { reason: failure('WORKDIR_BUSY') },
  ]);
  expect([existsSync(created), isFree('app')]).toEqual([false, true]);

  leaveMarker(settings.stateDir, workspace);
  await expect(undo()).rejects.toMatchObject(failure('WORKDIR_RECOVERY_REQUIRED'));
});
