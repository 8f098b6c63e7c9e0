import assert from 'node:assert/strict';
import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { script, step } from '../../../test/support/model-endpoint.js';
import { onceFree } from '../checks.js';
import type { Fault } from '../faults.js';
import type { Operation, Trial } from '../trial.js';
import { assertNoProcess, followTask, runTask } from './follow-task.js';
import { watching } from './watching.js';

export const task: Operation = {
  moments: { submitted: 20, accepted: 300, prompted: 150, started: 200, answering: 100 },
  run: (trial) => disturbTask(trial, trial.random.oneIn(2), 'approve_once'),
};

export const approval: Operation = {
  moments: { prompted: 100, asked: 15, deciding: 8, decided: 60 },
  run: (trial) => disturbTask(trial, true, trial.random.oneIn(4) ? 'deny' : 'approve_once'),
};

/** How a task may end after each fault, if it does not succeed. */
const EXCUSES: Record<Fault, string[]> = {
  'kill Bridge': ['interrupted BRIDGE_RESTARTED'],
  'kill agent': ['failed AGENT_PROVIDER_DISCONNECTED', 'interrupted AGENT_PROVIDER_DISCONNECTED'],
  'kill server': [],
  'fill state': ['interrupted BRIDGE_PROTOCOL_ERROR', 'failed AGENT_RUNTIME_UNAVAILABLE'],
  'fill workdir': [],
};

const ANSWER = 'The job is done.';

async function disturbTask(trial: Trial, mustAsk: boolean, decision: string) {
  const { site, scenario, random, reach } = trial;
  const { deployment, workdir } = site;
  const exists = (name: string) => existsSync(join(workdir, name));
  copyFileSync(new URL('job.sh', import.meta.url), join(workdir, 'job.sh'));
  const command = `sh job.sh ${random.oneIn(3) ? 'stubborn' : 'meek'}`;
  const isRivalATask = random.oneIn(4);
  const heard = { taskId: '', decision: false, modelAnswered: false };

  const passing = (onReached: () => void) => {
    const gate = site.endpoint.gate();
    gate.release();
    void gate.reached.then(onReached);
    return gate.step;
  };
  const prompt = script(
    passing(() => reach('prompted')),
    mustAsk ? step.escalate(command) : step.shell(command),
    passing(() => {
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

  const rivalry = new AbortController();
  let rival: Promise<unknown> | undefined;
  try {
    await watching(workdir, reach, () =>
      trial.disturb(async () => {
        reach('submitted');
        heard.taskId = await submit();
        reach('accepted');
        if (!isRivalATask) rival = keepTryingToWrite(trial, rivalry.signal);
        await followTask(site, heard.taskId, decide);
      }),
    );

    // As a client does that has lost its connection, whether or not it got a receipt.
    const taskId = await onceFree(submit);
    assert.equal(taskId, heard.taskId || taskId, 'an acknowledged task was lost');
    const [view] = await Promise.all([
      followTask(site, taskId, decide),
      isRivalATask && runTask(site, step.shell('touch rival; sleep 0.1')),
    ]);
    assertNoProcess(taskId);
    await Promise.race([rival, sleep(1000)]);
    assert(!exists('overlap'), 'the agent was still running when another writer was let in');
    assert(!exists('ran-twice'), 'the command ran twice');

    const { events } = await deployment.server.call('read_agent_task_events', {
      task_id: taskId,
      limit: 500,
    });
    const stored = events.find(({ event_type }) => event_type === 'approval.resolved')?.payload
      .decision;
    if (heard.decision) assert.equal(stored, decision, 'an acknowledged decision was lost');
    if (mustAsk && exists('started')) assert.equal(stored, 'approve_once', 'it ran unapproved');

    if (view.status !== 'succeeded') {
      const ending = `${view.status} ${view.error_code}`;
      assert(EXCUSES[scenario.fault].includes(ending), `${ending}: ${view.error_message}`);
      assert.doesNotMatch(view.error_message, /not installed/);
      return ending;
    }
    assert(
      heard.modelAnswered && view.final_response === ANSWER,
      'it succeeded without its answer',
    );
    assert.equal(exists('finished'), decision !== 'deny', 'it succeeded without its work');
    return 'succeeded';
  } finally {
    rivalry.abort();
  }
}

/** Through the fault and the restart, so that it gets in at the first instant that it can. */
async function keepTryingToWrite({ site, progress }: Trial, signal: AbortSignal) {
  const file = { workdir: 'app', path: 'rival', content: '' };
  while (!signal.aborted && !existsSync(join(site.workdir, file.path))) {
    await site.deployment.server.raw('create_text_file', file).catch(() => {});
    await sleep(progress.hasStruck ? 40 : 200);
  }
}
