import assert from 'node:assert/strict';
import type { Operation } from '../trial.js';
import { assertExcused, followTask } from './follow-task.js';
import { withJob } from './job.js';
import { watching } from './watching.js';

/** A client runs a command that the owner has named. */
export const command: Operation = {
  faults: ['kill Bridge', 'kill agent', 'kill guard', 'kill server', 'fill state', 'fill workdir'],
  moments: { sent: 20, accepted: 100, started: 200 },
  run: (trial) =>
    withJob(trial, async (job) => {
      const { site, reach } = trial;
      const call = (name: string, args = {}) => site.deployment.server.call(name, args);
      const newestTask = async () =>
        (await call('list_agent_tasks', { limit: 1 })).tasks[0]?.task_id;
      const earlier = await newestTask();
      let acknowledged: string | undefined;

      await watching(site.workdir, reach, () =>
        trial.disturb(async () => {
          reach('sent');
          const request = { workdir: 'app', name: 'sh', args: job.args, wait_seconds: 0 };
          acknowledged = (await call('run_command', request)).task_id;
          reach('accepted');
          job.startRival();
          await followTask(site, acknowledged!);
        }),
      );

      // A client that got no reply finds its command in the list.
      const taskId = await newestTask();
      assert.equal(taskId, acknowledged ?? taskId, 'an acknowledged command was lost');
      if (taskId === earlier) {
        assert(!job.exists('started'), 'a command ran that no task records');
        return 'not begun';
      }
      const view = await job.finish(taskId);
      if (view.status !== 'succeeded') return assertExcused(trial, view);
      assert(view.exit_code === 0 && job.exists('finished'), 'it succeeded without its work');
      assert.match(view.output, /^Finished\.$/m, 'it succeeded without its output');
      return 'succeeded';
    }),
};
