import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { copiesDir, copyDir } from '../../../leases/copy-workspace.js';
import { script, step } from '../../../test/support/model-endpoint.js';
import { until } from '../../../test/support/processes.js';
import { onceFree } from '../checks.js';
import type { Site } from '../site.js';
import type { Operation, Trial } from '../trial.js';
import { assertExcused, assertNoProcess, followTask, passing } from './follow-task.js';
import { disturbMove, MOVE } from './move.js';
import { CHANGES, readTree, writeProject } from './project.js';
import { watching } from './watching.js';

const REMOVAL_LIMIT_MS = 30_000;

/** The private copy of an isolated task is being made. */
export const prepare: Operation = {
  faults: ['kill Bridge', 'kill server', 'fill state'],
  moments: { submitted: 10, copying: 60 },
  run: disturbIsolatedTask,
};

/** An agent works in its private copy. */
export const isolated: Operation = {
  faults: ['kill Bridge', 'kill agent', 'fill state'],
  moments: { prompted: 200, answering: 100 },
  run: disturbIsolatedTask,
};

export const apply: Operation = {
  ...MOVE,
  async run(trial) {
    const { site } = trial;
    const { task_id, work } = await runIsolatedTask(site);
    // The user edits another line of a file that the task has changed.
    const edit = (text: string) => text.replace('first', 'mine');
    const notes = join(site.workdir, 'notes');
    writeFileSync(notes, edit(readFileSync(notes, 'utf8')));

    const outcome = await disturbMove(trial, {
      tool: 'apply_agent_task',
      args: { task_id },
      goal: { ...work, notes: edit(work.notes!) },
      back: { task_id },
    });
    await discardCopy(site, task_id);
    return outcome;
  },
};

export const discard: Operation = {
  faults: ['kill Bridge', 'kill server', 'fill state'],
  moments: { sent: 30, removing: 10 },
  async run(trial) {
    const { site, reach } = trial;
    const call = (tool: string, args: object) => site.deployment.server.call(tool, { ...args });
    const { task_id, work } = await runIsolatedTask(site);
    let isAcknowledged = false;
    await watching(
      rootOfCopy(site, task_id),
      () => reach('removing'),
      () =>
        trial.disturb(async () => {
          reach('sent');
          await call('discard_agent_task', { task_id });
          isAcknowledged = true;
        }),
    );

    // If only the server was killed, the discard goes on, and a dry run is refused until its end.
    await onceFree(() => call('apply_agent_task', { task_id, force: true, dry_run: true }));
    const { discarded } = await call('get_agent_task', { task_id });
    assert(discarded || !isAcknowledged, 'an acknowledged discard was lost');
    if (!discarded) assert.deepEqual(readTree(rootOfCopy(site, task_id)), work);

    await discardCopy(site, task_id);
    await call('apply_agent_task', { task_id, force: true });
    assert.deepEqual(readTree(site.workdir), work);
    return discarded ? 'removed' : 'not begun';
  },
};

/** However the task ends, the workdir is untouched, and all that is in the copy can be applied. */
async function disturbIsolatedTask(trial: Trial) {
  const { site, random, reach } = trial;
  const { workdir, stateDir, deployment } = site;
  writeProject(workdir);
  const original = readTree(workdir);
  const heard = { taskId: '', prompt: false };
  const prompt = script(
    passing(site, () => {
      heard.prompt = true;
      reach('prompted');
    }),
    step.shell(CHANGES),
    passing(site, () => reach('answering')),
  );
  const idempotency_key = `key-${random.below(2 ** 32)}`;
  const submit = () => submitIsolated(site, { prompt, idempotency_key });

  mkdirSync(copiesDir(stateDir), { recursive: true, mode: 0o700 });
  await watching(
    copiesDir(stateDir),
    (name) => !name.includes('.') && reach('copying'),
    () =>
      trial.disturb(async () => {
        reach('submitted');
        heard.taskId = await submit();
        await followTask(site, heard.taskId);
      }),
  );

  const task_id = await submit();
  assert.equal(task_id, heard.taskId || task_id, 'an acknowledged task was lost');
  const view = await followTask(site, task_id);
  assertNoProcess(task_id);
  assert.deepEqual(readTree(workdir), original);
  const ending = view.status === 'succeeded' ? 'succeeded' : assertExcused(trial, view);
  if (!heard.prompt && (await isCopyUnready(site, task_id))) {
    await untilNoCopy(site);
    return `${ending} with no copy`;
  }

  const work = readTree(rootOfCopy(site, task_id));
  await deployment.server.call('apply_agent_task', { task_id });
  assert.deepEqual(readTree(workdir), work);
  await discardCopy(site, task_id);
  return ending;
}

/** A copy that was cut short is the Bridge's to remove, and apply refuses it. */
async function isCopyUnready({ deployment }: Site, task_id: string) {
  try {
    await onceFree(() => deployment.server.call('apply_agent_task', { task_id, dry_run: true }));
    return false;
  } catch (error) {
    assert.match(String(error), /COPY_DISCARDED/);
    return true;
  }
}

async function submitIsolated({ deployment, runtime }: Site, more: object): Promise<string> {
  const submission = { runtime, workdir: 'app', isolated: true, ...more };
  return (await deployment.server.call('submit_agent_task', submission)).task_id;
}

/** One that no fault disturbs. `work` is the tree that it leaves in its copy. */
async function runIsolatedTask(site: Site) {
  writeProject(site.workdir);
  const task_id = await submitIsolated(site, { prompt: script(step.shell(CHANGES)) });
  const { status, error_message } = await followTask(site, task_id);
  assert.equal(status, 'succeeded', `an undisturbed task ended with: ${error_message}`);
  const work = readTree(rootOfCopy(site, task_id));
  assert('a-first' in work, 'the task did not make its changes');
  return { task_id, work };
}

async function discardCopy(site: Site, task_id: string) {
  await onceFree(() => site.deployment.server.call('discard_agent_task', { task_id }));
  await untilNoCopy(site);
}

const rootOfCopy = ({ stateDir }: Site, taskId: string) => join(copyDir(stateDir, taskId), 'app');

/** Nor the empty folder of a submission that was never stored. */
async function untilNoCopy({ stateDir }: Site) {
  const strays = () => readdirSync(copiesDir(stateDir));
  await until(() => strays().length === 0, REMOVAL_LIMIT_MS).catch(() =>
    assert.fail(`a stray copy is left: ${strays().join(' ')}`),
  );
}
