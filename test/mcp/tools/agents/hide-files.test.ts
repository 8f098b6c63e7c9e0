import { expect, test } from 'vitest';
import { hideFiles } from '../../../../mcp/tools/agents/hide-files.js';
import { startBridgeFor } from '../../../actors/bridge-fixture.js';
import { writeFiles } from '../../../support/scratch.js';

test("a task's changed files obey the filters of the Bridge, and of the server that reads it", async () => {
  const { run, get, bridge, settings } = await startBridgeFor('in process');
  const app = settings.workdirs[0]!;
  const { id: task_id, puppet } = await run();
  writeFiles(app.root, { '.hidden': '', 'a.private': '', 'b.txt': '' });
  puppet.finish('Done.');
  expect(await get(task_id, 45)).toMatchObject({
    changed_files: ['a.private', 'b.txt'],
    diff_size: { files: 3 },
  });

  const stricter = hideFiles(bridge, [
    { ...app, filters: { ...app.filters, extra_deny_globs: ['*.private'] } },
  ]);
  expect((await stricter.call('task.get', { task_id })).changed_files).toEqual(['b.txt']);
  expect((await stricter.call('task.list', {})).tasks[0]!.changed_files).toEqual(['b.txt']);
});
