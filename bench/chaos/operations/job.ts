import assert from 'node:assert/strict';
import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Trial } from '../trial.js';
import { assertNoProcess, followTask, runCommand } from './follow-task.js';
import { recoverWorkdir } from './recover.js';

export type Job = ReturnType<typeof createJob>;

/** Lets `work` have a task run `job.sh`, while a rival tries to write in the same workdir. */
export async function withJob<T>(trial: Trial, work: (job: Job) => Promise<T>) {
  const rivalry = new AbortController();
  try {
    return await work(createJob(trial, rivalry.signal));
  } finally {
    rivalry.abort();
  }
}

function createJob(trial: Trial, signal: AbortSignal) {
  const { site, scenario, random } = trial;
  copyFileSync(new URL('job.sh', import.meta.url), join(site.workdir, 'job.sh'));
  const exists = (name: string) => existsSync(join(site.workdir, name));
  const isRivalATask = random.oneIn(4) && scenario.fault !== 'kill guard';
  let rival: Promise<unknown> | undefined;

  return {
    exists,
    /** For `sh`. */
    args: ['job.sh', random.oneIn(3) ? 'stubborn' : 'meek'],

    startRival() {
      if (!isRivalATask) rival = keepTryingToWrite(trial, signal);
    },

    /** Follows the task to its end, checks that it was the only writer, and gives its view. */
    async finish(taskId: string, answer?: Parameters<typeof followTask>[2]) {
      const [view] = await Promise.all([
        followTask(site, taskId, answer),
        isRivalATask && runCommand(site, 'touch rival; sleep 0.1'),
      ]);
      if (scenario.fault === 'kill guard') await recoverWorkdir(site, view);
      assertNoProcess(taskId);
      await Promise.race([rival, sleep(1000)]);
      assert(!exists('overlap'), 'the task was still running when another writer was let in');
      assert(!exists('ran-twice'), 'the command ran twice');
      return view;
    },
  };
}

/** Through the fault and the restart, so that it gets in at the first instant that it can. */
async function keepTryingToWrite({ site, progress }: Trial, signal: AbortSignal) {
  const file = { workdir: 'app', path: 'rival', content: '' };
  const isOver = () => signal.aborted || existsSync(join(site.workdir, file.path));
  while (!isOver()) {
    await site.deployment.server.raw('create_text_file', file).catch(() => {});
    if (!isOver()) await sleep(progress.hasStruck ? 40 : 200);
  }
}
