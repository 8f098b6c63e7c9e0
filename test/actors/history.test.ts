import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FILTERS, listed, shell } from '../history/fixture.js';
import { openPuppetBridge, submission } from '../support/puppet-bridge.js';
import { scratch } from '../support/scratch.js';
import { startBridgeFor } from './bridge-fixture.js';

const DAY_MS = 86_400_000;

/** A Bridge without --extras, whose clock the test moves, after one task that ran `script`. */
async function afterTask(script: string) {
  vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
  const root = scratch();
  const { bridge, nth } = openPuppetBridge(root);
  onTestFinished(() => bridge.stop().finally(() => vi.useRealTimers()));
  writeFileSync(join(root, 'app/.gitignore'), '*.log');
  const { task_id } = await bridge.call('task.submit', submission());
  const puppet = await nth(0);
  shell(puppet.task.cwd, script);
  puppet.finish('Done.');
  await bridge.call('task.get', { task_id, wait_seconds: 45 });
  return {
    bridge,
    task_id,
    undo: (more = {}) => bridge.call('task.undo', { task_id, ...more }),
    async isThereAfter(days: number) {
      vi.advanceTimersByTime(days * DAY_MS);
      return (await bridge.call('task.list', {})).tasks.length > 0;
    },
  };
}

test('an idle Bridge removes a task a week after its last use, of which a dry run is one', async () => {
  const { undo, isThereAfter } = await afterTask('touch new');
  expect(await isThereAfter(6.9)).toBe(true);
  await undo({ dry_run: true });
  expect(await isThereAfter(6.9)).toBe(true);
  await undo();
  expect(await isThereAfter(6.9)).toBe(true);
  expect(await isThereAfter(0.2)).toBe(false);
});

test('a task whose undo was incomplete stays, until that is put back', async () => {
  const { undo, isThereAfter } = await afterTask('touch new a.log');
  await undo();
  expect(await isThereAfter(30)).toBe(true);
  expect(await undo({ redo: true })).toMatchObject({ redone: true, complete: true });
  expect(await isThereAfter(8)).toBe(false);
});

test("a server with a history of its own lists and undoes the Bridge's, under its own rules", async () => {
  const { bridge, task_id: change_id } = await afterTask('touch new private');
  const filters = { ...FILTERS, extra_deny_globs: ['private'] };
  const { changes } = await bridge.call('change.list', { workdir: 'app', filters });
  expect(changes).toMatchObject([{ change_id, made_by: 'task', hidden_files: 1 }]);

  const undoIn = (alias: string) =>
    bridge.call('change.undo', { change_id, within: [{ alias, filters }] });
  await expect(undoIn('other')).rejects.toMatchObject({ code: 'SNAPSHOT_UNAVAILABLE' });
  expect(listed(await undoIn('app'))).toEqual(['added new']);
});

test('a task that is cut short and cannot be undone says so in its view, and ends its events', async () => {
  const { run, bridge, get, eventTypes, settings } = await startBridgeFor('in process');
  const { id } = await run();
  const { root } = settings.workdirs[0]!;
  renameSync(root, `${root}-moved`);
  await bridge.call('task.cancel', { task_id: id });
  expect((await get(id)).undo).toMatchObject({ coverage: 'unavailable' });
  expect((await eventTypes(id)).at(-1)).toBe('task.cancelled');
});
