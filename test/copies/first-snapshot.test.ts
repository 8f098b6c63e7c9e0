import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { step } from '../support/model-endpoint.js';
import { writeFiles } from '../support/scratch.js';
import { startAgentServer } from '../tasks/agent-server.js';
import { commitAll } from './fixture.js';

test('a task that does nothing in a copy has changed nothing, whatever the workdir holds', async () => {
  const env = { SERVERFS_EXTRA_TOOLS: 'true' };
  const { run, call, workdir } = await startAgentServer('codex', { env });
  writeFiles(workdir, { '.gitignore': 'out\nnode_modules\n', 'slot/.serverfs-disabled': '' });
  commitAll(workdir);
  writeFiles(workdir, { '.env': 'a', '.ssh/id': 'b', 'out/c': 'c', 'node_modules/d/e.js': 'e' });
  const odd =
    'mkfifo pipe; ln -s gone link; mkdir empty; git init -q inner; touch inner/.git/a.lock';
  execaSync('sh', ['-ec', odd], { cwd: workdir });

  const { task_id, diff_size } = await run([step.say('Done.')], { isolated: true });
  expect(diff_size.files).toBe(0);
  expect(await call('get_agent_task_diff', { task_id })).toEqual({
    task_id,
    files: [],
    files_truncated: false,
    complete: true,
    not_covered: [],
    diff: '',
    offset: 0,
    next_offset: null,
  });
});
