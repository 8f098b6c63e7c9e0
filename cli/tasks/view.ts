import type { Bridge } from '../../contract/bridge.js';
import type { CopiesUse } from '../../contract/copies.js';
import { MAX_WAIT_SECONDS } from '../../contract/limits.js';
import { METHODS, type MethodInput } from '../../contract/methods.js';
import { findWorkdir } from '../../contract/policy.js';
import { isTerminal, type TaskSummary, type TaskView } from '../../contract/tasks.js';
import { SettingsError } from '../../settings/settings-error.js';
import type { Output } from '../terminal/output.js';
import { describeCopiesUse } from './changes.js';
import { describeEvent, describeTask, describeTasks, describeWaiting } from './describe.js';
import type { TaskCall, TaskFlags } from './task-call.js';

const MAX_PAGE = 100;

export async function listTasks(bridge: Bridge, flags: TaskFlags, output: Output): Promise<void> {
  const { workdir, limit } = flags;
  const status = parseStatus(flags.status);
  const tasks: TaskSummary[] = [];
  let cursor: string | undefined;
  let copies: CopiesUse | undefined;
  do {
    const pageLimit = Math.min(limit - tasks.length, MAX_PAGE);
    const page = await bridge.call('task.list', { workdir, status, cursor, limit: pageLimit });
    tasks.push(...page.tasks);
    cursor = page.next_cursor ?? undefined;
    copies = page.copies;
  } while (cursor && tasks.length < limit);

  if (tasks.length === 0 && workdir !== undefined) {
    // A misspelt alias must not look like an idle workdir.
    findWorkdir((await bridge.call('bridge.workdirs', {})).workdirs, workdir);
  }
  const listing = tasks.length > 0 ? describeTasks(tasks) : 'No tasks.';
  const more = cursor ? '\n\nThere are older tasks. Raise --limit to see them.' : '';
  const use = copies ? `\n\n${describeCopiesUse(copies)}` : '';
  output.print({ tasks, has_more: cursor !== undefined, copies }, listing + more + use);
}

function parseStatus(typed: string | undefined): MethodInput<'task.list'>['status'] {
  const { status } = METHODS['task.list'].params.shape;
  const parsed = status.safeParse(typed?.toLowerCase());
  if (parsed.success) return parsed.data;
  throw new SettingsError(`--status must be one of ${status.unwrap().options.join(', ')}.`);
}

export async function showTask({ bridge, task_id, output }: TaskCall): Promise<void> {
  const task = await withWholeResult(bridge, await bridge.call('task.get', { task_id }));
  const waiting = task.pending_request ? `\n\n${describeWaiting(task.pending_request)}` : '';
  output.print(task, describeTask(task) + waiting);
}

/** Prints the task's events, old and new, until it has ended. Exits with 1 unless it succeeded. */
export async function followTask({
  bridge,
  task_id,
  output,
}: Pick<TaskCall, 'bridge' | 'task_id' | 'output'>): Promise<void> {
  let after = 0;
  let shownRequest: string | undefined;
  for (;;) {
    // The task is read before its events. If no new event follows, the task is up to date.
    const task = await bridge.call('task.get', { task_id });
    const request = task.pending_request;
    const unshown = request?.request_id === shownRequest ? undefined : request;
    const page = await bridge.call('task.events', {
      task_id,
      after_event_id: after,
      wait_seconds: unshown || isTerminal(task.status) ? 0 : MAX_WAIT_SECONDS,
    });
    for (const event of page.events) output.print(event, describeEvent(event));
    after = page.next_after_event_id;
    if (page.events.length > 0) continue;

    if (unshown) {
      shownRequest = unshown.request_id;
      output.print(unshown, `\n${describeWaiting(unshown)}\n`);
    } else if (isTerminal(task.status)) {
      const whole = await withWholeResult(bridge, task);
      output.print(whole, `\n${describeTask(whole)}`);
      if (task.status !== 'succeeded') process.exitCode = 1;
      return;
    }
  }
}

/** A chat gets a preview of a long result. A terminal has room for all of it. */
async function withWholeResult(bridge: Bridge, task: TaskView): Promise<TaskView> {
  if (!task.final_response_truncated) return task;
  let text = '';
  for (let offset = 0, eof = false; !eof; ) {
    const params = { task_id: task.task_id, offset_bytes: offset };
    const chunk = await bridge.call('task.result.read', params);
    text += chunk.text;
    offset = chunk.next_offset_bytes;
    eof = chunk.eof;
  }
  return { ...task, final_response: text, final_response_truncated: false };
}
