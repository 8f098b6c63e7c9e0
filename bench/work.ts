// Work on ServerFS that several rows time, each with the check of its answer.
import assert from 'node:assert/strict';
import { type Step, script, step } from '../test/support/model-endpoint.js';
import { RARE_WORD, SMALL_TEXT } from './fixtures.js';
import { type Side, timed } from './measure.js';
import type { Server } from './servers.js';

export const WITH_CODEX = ['--write', '--agents', 'codex'];
export const RARE_NAMES = '**/*.rare.md';
export const ANSWER = 'All done.';

export const readSmallFile = ({ call }: Server): Side =>
  timed(
    () => call('read_text_file', { workdir: 'work', path: 'small.txt' }),
    ({ content }) => assert.equal(content, SMALL_TEXT),
  );

export const findRareFiles = ({ call }: Server, rarePaths: string[]): Side =>
  timed(
    () => call('find_files', { workdir: 'work', pattern: RARE_NAMES }),
    ({ matches }) => assert.deepEqual(pathsOf(matches), rarePaths),
  );

export const searchRareWord = ({ call }: Server, rarePaths: string[], workdir = 'work'): Side =>
  timed(
    () => call('search_text', { workdir, query: RARE_WORD }),
    ({ matches }) => assert.deepEqual(pathsOf(matches), rarePaths),
  );

/** The model takes `steps`, and then says `ANSWER`. */
export const promptFor = (steps: Step[]) => script(...steps, step.say(ANSWER));

/** Waits for the task's end. For a short task, that is one call. */
export async function runTask(
  { call }: Server,
  steps: Step[] = [],
  { runtime = 'codex', workdir = 'work' } = {},
) {
  const request = { runtime, workdir, prompt: promptFor(steps), wait_seconds: 45 };
  let { task } = await call('submit_agent_task', request);
  while (task.status === 'running') {
    task = await call('get_agent_task', { task_id: task.task_id, wait_seconds: 45 });
  }
  assert.equal(task.status, 'succeeded', task.error_message ?? undefined);
  return task;
}

export const assertAnswered = (task) => assert.equal(task.final_response, ANSWER);

/** How many of the model's messages the task has on record. It reads every page of its events. */
export async function countMessages({ call }: Server, task_id: string) {
  let count = 0;
  for (let after_event_id = 0; ; ) {
    const page = await call('read_agent_task_events', { task_id, after_event_id, limit: 500 });
    count += page.events.filter(
      ({ event_type, payload }) =>
        event_type === 'item.completed' && payload.type === 'agentMessage',
    ).length;
    if (!page.has_more) return count;
    after_event_id = page.next_after_event_id;
  }
}

export const pathsOf = (entries: { path: string }[]) => entries.map(({ path }) => path);
