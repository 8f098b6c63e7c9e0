import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openPuppetBridge, submission } from '../support/puppet-bridge.js';
import { scratch } from '../support/scratch.js';

test('a task is still listed, and can be undone, after its workdir gets another alias', async () => {
  const root = scratch();
  const first = openPuppetBridge(root, { extras: true });
  const { task_id } = await first.bridge.call('task.submit', submission());
  const puppet = await first.nth(0);
  puppet.host.started({ sessionId: 'session' });
  writeFileSync(join(root, 'app/new'), 'text');
  puppet.finish('Done.');
  await first.bridge.call('task.get', { task_id, wait_seconds: 45 });
  await first.bridge.stop();

  const { bridge } = openPuppetBridge(root, { extras: true, app: { alias: 'shop' } });
  onTestFinished(() => bridge.stop());
  const listed = async (alias: string) =>
    (await bridge.call('task.list', { within: [alias] })).tasks;
  expect(await listed('shop')).toMatchObject([{ task_id, workdir_alias: 'shop' }]);
  expect(await listed('lib')).toEqual([]);
  expect(await bridge.call('task.undo', { task_id })).toMatchObject({ undone: true });
});
