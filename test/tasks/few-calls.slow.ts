import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { counting, JOB_FLAGS, JOBS, prepareJob } from '../../bench/jobs.js';
import { script, startModelEndpoint, step } from '../support/model-endpoint.js';
import { createProviders } from '../support/providers.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';
import { startAgentServer, UNRESTRICTED } from './agent-server.js';

test.each(JOBS)('$work takes few calls', async (job) => {
  const endpoint = await startModelEndpoint();
  onTestFinished(() => endpoint.close());
  const { env } = createProviders(scratch(), endpoint);
  const folder = scratch();
  prepareJob(folder, env.HOME);
  const server = await startServer([`work=${folder}`, ...JOB_FLAGS], { env });
  const { call, used } = counting(server.call);
  await job.ours(call, folder, server.call);
  expect(used.calls).toBeLessThanOrEqual(job.atMost.calls);
  if (job.atMost.bytes) expect(used.bytes).toBeLessThanOrEqual(job.atMost.bytes);
});

describe.each(['codex', 'claude'])('%s', (runtime) => {
  test('a review goes on in its folder as a review, and as a writing task when asked', async () => {
    const { run, workdir } = await startAgentServer(runtime, { user: UNRESTRICTED });
    mkdirSync(join(workdir, 'p1'));
    const plan = await run([step.say('A plan.')], { path: 'p1', profile: 'review' });
    const more = await run([step.say('More.')], { continue_from_task_id: plan.task_id });
    expect(more).toMatchObject({ status: 'succeeded', relative_cwd: 'p1', profile: 'review' });

    const doIt = { continue_from_task_id: more.task_id, profile: 'workspace-write' };
    const work = await run([step.shell('echo done > here.txt')], doIt);
    expect(work).toMatchObject({ status: 'succeeded', relative_cwd: 'p1' });
    expect(readFileSync(join(workdir, 'p1/here.txt'), 'utf8')).toBe('done\n');
  });

  test('a task that names no profile is a review where only reviews are allowed', async () => {
    const { run } = await startAgentServer(runtime, { write: false });
    expect(await run([step.say('Fine.')])).toMatchObject({
      status: 'succeeded',
      profile: 'review',
    });
  });

  test('a message sent straight after the submission reaches the model', async () => {
    const { submit, call, settle, endpoint } = await startAgentServer(runtime);
    const gate = endpoint.gate();
    const { task_id } = await submit([gate.step, step.shell('ls')]);
    await call('send_agent_message', { task_id, message: script(step.say('Steered.')) });
    gate.release();
    expect((await settle(task_id)).final_response).toContain('Steered.');
  });
});
