// An evening's work: checks, chains and the morning after, on each kind of agent.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { script, step } from '../test/support/model-endpoint.js';
import type { Job } from './jobs.js';

/** Each agent's work is reviewed, or rivalled, by the next. `small` is the tests' own ACP agent. */
const AGENTS = [
  ['codex', 'Codex', 'claude'],
  ['claude', 'Claude Code', 'small'],
  ['small', 'an ACP agent', 'codex'],
] as const;

const writing = (sum: number) => [
  step.escalate(`echo ${sum} > sum.txt`),
  step.say('All tests pass.'),
];

/** The check's output is what tells the scripted model how to mend its first try. */
export const EVENING_FILES = { 'sum.txt': '0\n', 'failure.txt': `${script(...writing(3))}\n` };
export const EVENING_CHECK = `sum=sh -c 'grep -qx 3 sum.txt || { cat failure.txt; exit 1; }'`;

const waiting = { wait_seconds: 45, brief: true };
const work = { workdir: 'work', unattended: true, check: 'sum', prompt: script(...writing(4)) };
const assertFixed = (folder: string) =>
  assert.equal(readFileSync(join(folder, 'sum.txt'), 'utf8'), '3\n');

export const EVENING_JOBS: Job[] = AGENTS.flatMap(([runtime, title, other]): Job[] => [
  {
    work: `Keep going until the tests pass, on ${title}`,
    atMost: { calls: 1 },
    async ours(call, folder) {
      const { task } = await call('submit_agent_task', { ...work, ...waiting, runtime });
      assert.equal(task.status, 'succeeded', task.error_message);
      assert.deepEqual(
        task.check.rounds.map(({ passed }) => passed),
        [false, true],
      );
      assert.deepEqual(task.changed_files, ['sum.txt']);
      assertFixed(folder);
    },
  },
  {
    work: `That in a copy, and a review by another agent, on ${title}`,
    atMost: { calls: 2 },
    async ours(call, folder) {
      // In a review, Claude Code has no shell.
      const look =
        other === 'claude'
          ? step.tool('Read', { file_path: join(folder, 'sum.txt') })
          : step.shell('cat sum.txt');
      const { task_id } = await call('submit_agent_task', { ...work, runtime, isolated: true });
      const { task } = await call('submit_agent_task', {
        ...waiting,
        workdir: 'work',
        runtime: other,
        profile: 'review',
        unattended: true,
        after_task_id: task_id,
        in_copy_of: task_id,
        prompt: script(look, step.say('I read {result}')),
      });
      assert.match(task.final_response ?? task.error_message, /^I read(?:[^]*\s)?3$/m);
    },
  },
  {
    work: `What happened overnight, on ${title}`,
    atMost: { calls: 1 },
    async ours(call, _folder, uncounted) {
      const submit = (more: object) =>
        uncounted('submit_agent_task', { ...work, runtime, queue: true, ...more });
      const { task_id } = await submit({ max_rounds: 1 });
      await submit({ after_task_id: task_id });
      await submit({ prompt: script(...writing(3)), ...waiting });
      const { tasks } = await call('list_agent_tasks', {});
      assert.deepEqual(
        tasks.map((task) => [task.error_code, task.check.passed, task.diff_size?.files]),
        [
          [null, true, 1],
          ['AGENT_EARLIER_TASK_FAILED', undefined, undefined],
          ['CHECK_FAILED', false, 1],
        ],
      );
      assert.equal(tasks[0].outcome, 'All tests pass.');
    },
  },
  {
    work: `Two agents on one bug, and the better one applied, on ${title}`,
    atMost: { calls: 5 },
    async ours(call, folder) {
      const attempt = async (more: object) =>
        (await call('submit_agent_task', { ...work, isolated: true, ...more })).task_id;
      const task_ids = [
        await attempt({ runtime }),
        await attempt({ runtime: other, max_rounds: 1 }),
      ];
      let tasks: ReturnType<typeof JSON.parse>;
      do ({ tasks } = await call('list_agent_tasks', { task_ids, wait_seconds: 45 }));
      while (tasks.some(({ completed_at }) => !completed_at));
      assert.deepEqual(
        tasks.map(({ check }) => check.passed),
        [false, true],
      );
      await call('apply_agent_task', { task_id: tasks.find(({ check }) => check.passed).task_id });
      assertFixed(folder);
    },
  },
]);
