import {
  cpSync,
  existsSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findWorkspace, workspaceOf } from '../../leases/workspace.js';
import { failure, startBridgeFor } from '../actors/bridge-fixture.js';
import { submission } from '../support/puppet-bridge.js';

async function afterTask() {
  const fixture = await startBridgeFor('in process', { extras: true });
  const { root } = fixture.settings.workdirs[0]!;
  const { id, puppet } = await fixture.run();
  writeFileSync(join(root, 'new'), 'text');
  puppet.finish('Done.');
  await fixture.get(id, 45);
  return { ...fixture, id, root, undo: () => fixture.bridge.call('task.undo', { task_id: id }) };
}

test.for<[string, (root: string) => void]>([
  [
    'a copy takes its path',
    (root) => {
      renameSync(root, `${root}-old`);
      cpSync(`${root}-old`, root, { recursive: true });
    },
  ],
  [
    'it is deleted and made again, which can reuse its inode',
    (root) => {
      rmSync(root, { recursive: true });
      mkdirSync(root);
      writeFileSync(join(root, 'new'), 'text');
    },
  ],
  [
    'a link to a copy takes its path',
    (root) => {
      cpSync(root, `${root}-copy`, { recursive: true });
      rmSync(root, { recursive: true });
      symlinkSync(`${root}-copy`, root);
    },
  ],
])('a task is not undone or continued in its workdir after %s', async ([, replace]) => {
  const { bridge, id, root, undo } = await afterTask();
  replace(root);
  await expect(undo()).rejects.toMatchObject({
    ...failure('SNAPSHOT_UNAVAILABLE'),
    message: expect.stringContaining('no longer names the folder'),
  });
  expect(existsSync(join(root, 'new'))).toBe(true);
  const next = bridge.call('task.submit', submission({ continue_from_task_id: id }));
  await expect(next).rejects.toThrow(/another folder|real folder/);
});

test('undo works again once the folder is back', async () => {
  const { root, undo } = await afterTask();
  renameSync(root, `${root}-old`);
  await expect(undo()).rejects.toMatchObject(failure('SNAPSHOT_UNAVAILABLE'));
  renameSync(`${root}-old`, root);
  expect(await undo()).toMatchObject({ undone: true });
});

test('a task is found again when the settings follow its folder to a new path', async () => {
  const { settings, store, id, root } = await afterTask();
  renameSync(root, `${root}-moved`);
  const workdirs = [{ ...settings.workdirs[0]!, root: `${root}-moved` }];
  expect(findWorkspace({ ...settings, workdirs }, store.tasks.get(id))?.root).toBe(`${root}-moved`);
});

test('a workspace gives no lease once another folder has its path', async () => {
  const { settings, root } = await afterTask();
  const workspace = workspaceOf(settings, settings.workdirs[0]!);
  renameSync(root, `${root}-old`);
  mkdirSync(root);
  expect(() => workspace.acquireLease()).toThrow('no longer');
});
