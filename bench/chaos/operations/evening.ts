import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { script, step } from '../../../test/support/model-endpoint.js';
import type { Operation } from '../trial.js';
import { assertExcused, assertNoProcess, followTask, passing } from './follow-task.js';
import { watching } from './watching.js';

const linesOf = (path: string): string[] =>
  existsSync(path) ? (readFileSync(path, 'utf8').match(/.+/g) ?? []) : [];

/** Three tasks wait for one workdir, and the last of them also for the second to succeed. */
export const queue: Operation = {
  faults: ['kill Bridge', 'kill agent', 'kill server', 'fill state'],
  moments: { submitted: 40, queued: 300, 'answering 0': 400, 'answering 1': 400 },
  async run(trial) {
    const { site, random, reach } = trial;
    const key = `key-${random.below(2 ** 32)}`;
    const prompts = [0, 1, 2].map((index) =>
      script(
        step.shell(`echo ${index} >> order`),
        passing(site, () => reach(`answering ${index}`)),
      ),
    );
    const ids: string[] = [];
    async function submitAll() {
      for (const [index, prompt] of prompts.entries()) {
        const { task_id } = await site.deployment.server.call('submit_agent_task', {
          runtime: site.runtime,
          workdir: 'app',
          prompt,
          queue: true,
          unattended: true,
          after_task_id: index === 2 ? ids[1] : undefined,
          idempotency_key: `${key}-${index}`,
        });
        assert.equal(task_id, (ids[index] ??= task_id), 'an acknowledged task was lost');
      }
    }

    await trial.disturb(async () => {
      reach('submitted');
      await submitAll();
      reach('queued');
      await followTask(site, ids[2]!);
    });

    await submitAll();
    const views: Record<string, string>[] = [];
    for (const id of ids) views.push(await followTask(site, id));
    const order = linesOf(join(site.workdir, 'order'));
    assert.deepEqual(order, [...new Set(order)].sort(), 'a task ran twice, or out of its turn');
    const endings = views.map((view, index) => {
      assertNoProcess(view.task_id!);
      if (index === 2 && views[1]!.status !== 'succeeded') {
        assert(
          view.status === 'failed' && !view.started_at,
          'it ran though the one before had failed',
        );
        return 'not begun';
      }
      if (view.status !== 'succeeded') return assertExcused(trial, view);
      assert(order.includes(String(index)), 'it succeeded without its work');
      return 'succeeded';
    });
    const cutShort = endings.filter((ending) => !['succeeded', 'not begun'].includes(ending));
    assert(
      cutShort.length <= 1 || trial.scenario.fault === 'fill state',
      'one kill ended two tasks',
    );
    return cutShort[0] ?? 'succeeded';
  },
};

/** A task whose check fails once. The check's output tells the scripted model what to do next. */
export const rounds: Operation = {
  faults: ['kill Bridge', 'kill agent', 'kill server', 'fill state'],
  moments: { answering: 300, checked: 400, resumed: 200, fixed: 400 },
  async run(trial) {
    const { site, random, reach } = trial;
    const { workdir, deployment } = site;
    const mend = script(
      passing(site, () => reach('resumed')),
      step.shell('echo once >> fixed'),
    );
    writeFileSync(join(workdir, 'failure'), mend);
    writeFileSync(
      join(workdir, 'check.sh'),
      'echo ran >> checked; sleep 0.1; [ -e fixed ] || ! cat failure',
    );
    const submission = {
      runtime: site.runtime,
      workdir: 'app',
      prompt: script(
        step.shell('touch tried'),
        passing(site, () => reach('answering')),
        step.say('All tests pass.'),
      ),
      check: 'check',
      unattended: true,
      idempotency_key: `key-${random.below(2 ** 32)}`,
    };
    const run = async () =>
      followTask(site, (await deployment.server.call('submit_agent_task', submission)).task_id);
    await watching(workdir, reach, () => trial.disturb(run));

    const view = await run();
    assertNoProcess(view.task_id);
    const checks = linesOf(join(workdir, 'checked')).length;
    if (trial.scenario.fault !== 'kill agent') assert(checks <= 2, 'a round ran twice');
    if (view.status !== 'succeeded') return assertExcused(trial, view);
    assert(checks >= 2 && existsSync(join(workdir, 'fixed')), 'it succeeded without its check');
    return 'succeeded';
  },
};
