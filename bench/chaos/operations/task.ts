import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { script, step } from '../../../test/support/model-endpoint.js';
import { onceFree } from '../checks.js';
import type { Operation, Trial } from '../trial.js';
import { assertExcused, followTask, passing } from './follow-task.js';
import { type Job, withJob } from './job.js';
import { watching } from './watching.js';

export const task: Operation = {
  faults: ['kill Bridge', 'kill agent', 'kill guard', 'kill server', 'fill state', 'fill workdir'],
  moments: { submitted: 20, accepted: 300, prompted: 150, started: 200, answering: 100 },
  run: (trial) =>
    withJob(trial, (job) => disturbTask(trial, job, trial.random.oneIn(2), 'approve_once')),
};

export const approval: Operation = {
  faults: ['kill Bridge', 'kill agent', 'kill guard', 'kill server', 'fill state'],
  moments: { prompted: 100, asked: 15, deciding: 8, decided: 60 },
  run: (trial) =>
    withJob(trial, (job) =>
      disturbTask(trial, job, true, trial.random.oneIn(4) ? 'deny' : 'approve_once'),
    ),
};

const ANSWER = 'The job is done.';

async function disturbTask(trial: Trial, job: Job, mustAsk: boolean, decision: string) {
  const { site, random, reach } = trial;
  const { deployment, workdir } = site;
  const command = `sh ${job.args.join(' ')}`;
  const heard = { taskId: '', decision: false, modelAnswered: false };

  const prompt = script(
    passing(site, () => reach('prompted')),
    mustAsk ? step.escalate(command) : step.shell(command),
    passing(site, () => {
      heard.modelAnswered = true;
      reach('answering');
    }),
    step.say(ANSWER),
  );
  const idempotency_key = `key-${random.below(2 ** 32)}`;
  const submission = { runtime: site.runtime, workdir: 'app', prompt, idempotency_key };
  const submit = async () =>
    (await deployment.server.call('submit_agent_task', submission)).task_id as string;

  async function decide(request: object) {
    reach('asked');
    await sleep(15);
    reach('deciding');
    await deployment.server.call('respond_agent_approval', { ...request, decision });
    heard.decision = true;
    reach('decided');
  }

  await watching(workdir, reach, () =>
    trial.disturb(async () => {
      reach('submitted');
      heard.taskId = await submit();
      reach('accepted');
      job.startRival();
      await followTask(site, heard.taskId, decide);
    }),
  );

  // As a client does that has lost its connection, whether or not it got a receipt.
  const task_id = await onceFree(submit);
  assert.equal(task_id, heard.taskId || task_id, 'an acknowledged task was lost');
  const view = await job.finish(task_id, decide);

  const { events } = await deployment.server.call('read_agent_task_events', {
    task_id,
    limit: 500,
  });
  const stored = events.find(({ event_type }) => event_type === 'approval.resolved')?.payload
    .decision;
  if (heard.decision) assert.equal(stored, decision, 'an acknowledged decision was lost');
  if (mustAsk && job.exists('started')) assert.equal(stored, 'approve_once', 'it ran unapproved');

  if (view.status !== 'succeeded') return assertExcused(trial, view);
  assert(heard.modelAnswered && view.final_response === ANSWER, 'it succeeded without its answer');
  assert.equal(job.exists('finished'), decision !== 'deny', 'it succeeded without its work');
  return 'succeeded';
}
