import { z } from 'zod';
import { localTime, shortId } from '../../console/page/format.js';
import type { Isolation } from '../../contract/copies.js';
import { type PendingRequest, question } from '../../contract/requests.js';
import type { CheckView, TaskEvent, TaskSummary, TaskView } from '../../contract/tasks.js';
import { harmlessCommand, harmlessLine } from '../../wire/harmless.js';
import { commandLine } from '../find-settings.js';
import { type Field, fields, labelled, table } from '../terminal/layout.js';

export const describeTasks = (tasks: readonly TaskSummary[]): string =>
  table([
    ['ID', 'STATUS', 'RUNTIME', 'WORKDIR', 'CREATED', 'CHECK', 'FILES', 'TITLE'],
    ...tasks.map((task) => [
      shortId(task.task_id),
      task.isolated ? `${task.status} (${describeCopy(task)})` : task.status,
      task.runtime,
      task.workdir_alias,
      localTime(task.created_at).slice(0, -':00'.length),
      task.check?.passed === undefined ? '' : task.check.passed ? 'passed' : 'failed',
      String(task.diff_size?.files ?? ''),
      task.title ?? '',
    ]),
  ]);

export function describeTask(task: TaskView): string {
  const { usage, relative_cwd: folder } = task;
  return fields([
    ['Task', task.task_id],
    ['Status', task.status],
    ['Waits for', task.waiting_for],
    ['Runtime', task.runtime],
    ['Model', task.requested_model],
    ['Workdir', folder ? `${task.workdir_alias}/${folder}` : task.workdir_alias],
    ['Profile', task.profile],
    ['Copy', task.isolated ? describeCopy(task) : undefined],
    ['Copy lacks', task.copy_lacks],
    ['Continues', task.continue_from_task_id],
    ['After', task.after_task_id],
    ['Label', task.correlation_id],
    ['Created', localTime(task.created_at)],
    task.completed_at
      ? ['Ended', localTime(task.completed_at)]
      : ['Deadline', task.deadline_at && localTime(task.deadline_at)],
    ['Activity', !task.completed_at && task.last_activity ? task.last_activity : undefined],
    ['Tokens', usage && `${usage.input_tokens} in, ${usage.output_tokens} out`],
    ['Prompt', task.prompt],
    ['Check', task.check && describeCheck(task.check)],
    ['Changed', describeChanges(task)],
    ['Error', task.error_code && `${task.error_code}: ${task.error_message}`],
    ...(task.warnings ?? []).map(({ message }): Field => ['Warning', message]),
    ['Last words', task.partial_response],
    ['Result', task.final_response],
  ]);
}

function describeCheck({ name, rounds, output }: CheckView): string {
  const verdicts = rounds.map(({ passed }) => (passed ? 'passed' : 'failed')).join(', then ');
  return `${name}: ${verdicts || 'has not run'}\n${output ?? ''}`.trimEnd();
}

function describeChanges({ diff_size: size, changed_files = [] }: TaskView): string | undefined {
  if (!size?.files) return undefined;
  const lines = size.insertions === undefined ? '' : `, +${size.insertions} -${size.deletions}`;
  return [`${size.files} ${size.files === 1 ? 'file' : 'files'}${lines}`, ...changed_files].join(
    '\n',
  );
}

function describeCopy(task: Isolation): string {
  const { applied, nothing_to_apply, partly_applied, discarded, in_copy_of } = task;
  if (applied === undefined) return `in the copy of ${in_copy_of}`;
  if (partly_applied) return 'partly applied';
  if (applied) return discarded ? 'applied, copy removed' : 'applied';
  if (discarded) return 'discarded';
  return nothing_to_apply ? 'nothing to apply' : 'not applied';
}

/** Everything that a request holds, since a person decides on it: unknown fields are shown too. */
export function describeRequest(request: PendingRequest): string {
  const { title, command_display, available_decisions: _, questions, ...rest } = request.payload;
  return fields([
    ['Request', request.request_id],
    ['Title', textOf(title)],
    ['Command', harmlessCommand(textOf(command_display) ?? '') || undefined],
    ...(z.array(question).safeParse(questions).data ?? []).map(
      ({ prompt, options }): Field => [
        'Question',
        [prompt, ...options.map(({ label }) => `- ${label}`)].join('\n'),
      ],
    ),
    ...Object.entries(rest).map(([key, value]): Field => [labelOf(key), textOf(value, 2)]),
  ]);
}

/** The request and how to answer it. The commands name it, so they can never answer a later one. */
export function describeWaiting(request: PendingRequest): string {
  const ids = [shortId(request.task_id), '--request', request.request_id];
  const lineFor = (action: string): string => harmlessLine(commandLine('tasks', action, ...ids));
  const next =
    request.kind === 'approval'
      ? `${lineFor('approve')}\n${lineFor('deny')}`
      : 'Answer it from the chat, with answer_agent_question.';
  return `${describeRequest(request)}\n\n${next}`;
}

export function describeEvent({ created_at, event_type, payload }: TaskEvent): string {
  const { text, command, message, ...rest } = payload;
  const details = Object.entries(rest).flatMap(([key, value]) =>
    textOf(value) ? `${key}=${textOf(value)}` : [],
  );
  const said = [text, command, message].flatMap((value) => textOf(value) || []);
  const time = localTime(created_at).slice(-'00:00:00'.length);
  const label = `${time}  ${event_type.padEnd(18)}  `;
  return labelled(label, [details.join(' '), ...said].filter(Boolean).join('\n')).trimEnd();
}

const textOf = (value: unknown, indent?: number): string | undefined =>
  typeof value === 'string' || value == null
    ? (value ?? undefined)
    : JSON.stringify(value, undefined, indent);

const labelOf = (key: string): string =>
  key.charAt(0).toUpperCase() + key.slice(1).replaceAll('_', ' ');
