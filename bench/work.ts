// Work on ServerFS that several rows time, each with the check of its answer.
import assert from 'node:assert/strict';
import { type Step, script, step } from '../test/support/model-endpoint.js';
import { deepPathOf, RARE_WORD, SMALL_TEXT } from './fixtures.js';
import { type Side, timed } from './measure.js';
import type { Caller } from './servers.js';

export const WITH_CODEX = ['--write', '--agents', 'codex'];
export const RARE_NAMES = '**/*.rare.md';
export const ANSWER = 'All done.';

export const statSmallFile = ({ call }: Caller): Side =>
  timed(
    () => call('stat_file', { workdir: 'work', path: 'small.txt' }),
    ({ size }) => assert.equal(size, SMALL_TEXT.length),
  );

export const readSmallFile = ({ call }: Caller): Side =>
  timed(
    () => call('read_text_file', { workdir: 'work', path: 'small.txt' }),
    ({ content }) => assert.equal(content, SMALL_TEXT),
  );

export const findFiles = ({ call }: Caller, pattern: string, paths: string[]): Side =>
  timed(
    () => call('find_files', { workdir: 'work', pattern }),
    ({ matches }) => assert.deepEqual(pathsOf(matches), paths),
  );

export const searchRareWord = ({ call }: Caller, rarePaths: string[]): Side =>
  timed(
    () => call('search_text', { workdir: 'work', query: RARE_WORD }),
    ({ matches }) => assert.deepEqual(pathsOf(matches), rarePaths),
  );

/** Ten lines of one file match. */
export const DEEP_SEARCH = { query: 'compute(12339)', paths: Array(10).fill(deepPathOf(12_339)) };

export const searchDeepTree = ({ call }: Caller): Side =>
  timed(
    () => call('search_text', { workdir: 'work', query: DEEP_SEARCH.query }),
    ({ matches }) => assert.deepEqual(pathsOf(matches), DEEP_SEARCH.paths),
  );

/** The model takes `steps`, and then says `ANSWER`. */
export const promptFor = (steps: Step[]) => script(...steps, step.say(ANSWER));

/** Waits for the task's end. For a short task, that is one call. */
export async function runTask({ call }: Caller, steps: Step[] = [], more: object = {}) {
  const request = {
    runtime: 'codex',
    workdir: 'work',
    prompt: promptFor(steps),
    wait_seconds: 45,
    ...more,
  };
  let { task } = await call('submit_agent_task', request);
  while (!task.completed_at && !task.pending_request) {
    task = await call('get_agent_task', { task_id: task.task_id, wait_seconds: 45 });
  }
  assert.equal(task.status, 'succeeded', task.error_message ?? undefined);
  return task;
}

export const assertAnswered = (task) => assert.equal(task.final_response, ANSWER);

/** How many of the model's messages the task has on record. It reads every page of its events. */
export async function countMessages({ call }: Caller, task_id: string) {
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
