import type { PendingRequest } from '../../contract/requests.js';
import type { TaskEvent, TaskView } from '../../contract/tasks.js';
import { type Child, html } from './dom.js';
import { badge, code, type Field, fields, localTime, quote, section } from './parts.js';

export function describeTask(task: TaskView): Child[] {
  const { usage, relative_cwd: folder, continue_from_task_id: earlier } = task;
  const answer = task.final_response ?? task.partial_response;
  return [
    fields([
      ['Status', badge(task.status)],
      ['Runtime', task.runtime],
      ['Model', task.requested_model ?? "the agent's own default"],
      ['Workdir', `${task.workdir_alias}${folder && `/${folder}`} (${task.profile})`],
      [
        'Continues',
        earlier && html('a', { href: `#task/${earlier}`, 'data-key': earlier }, earlier),
      ],
      ['Label', task.correlation_id],
      ['Created', localTime(task.created_at)],
      task.completed_at
        ? ['Ended', localTime(task.completed_at)]
        : ['Deadline', task.deadline_at && localTime(task.deadline_at)],
      [
        'Last heard',
        !task.completed_at && task.last_activity_at && localTime(task.last_activity_at),
      ],
      ['Tokens', usage && `${usage.input_tokens} in, ${usage.output_tokens} out`],
    ]),
    task.pending_request && describeRequest(task.pending_request),
    task.error_code &&
      section('Error', 'error', code(task.error_code), html('p', {}, task.error_message)),
    answer && section(task.final_response ? 'Result' : 'Last words', 'result', quote(answer)),
  ];
}

function describeRequest({ kind, payload, expires_at }: PendingRequest): HTMLElement {
  const { title, command_display, available_decisions: _, ...rest } = payload;
  return section(
    `Pending ${kind}`,
    'request',
    typeof title === 'string' && html('p', {}, title),
    command_display != null && quote(command_display),
    fields([...fieldsOf(rest), ['expires', expires_at && localTime(expires_at)]]),
  );
}

export function describeEvent({ created_at, event_type, payload }: TaskEvent): HTMLElement {
  const { text, command, message, error_code, ...rest } = payload;
  const others = fieldsOf(rest);
  const heading = [
    html('time', { datetime: created_at }, localTime(created_at).slice(-'00:00:00'.length)),
    code(event_type),
    typeof rest.type === 'string' && html('bdi', { class: 'hint' }, ` ${rest.type}`),
  ];
  return html(
    'li',
    { class: /error|failed|interrupted|expired/.test(event_type) ? 'trouble' : undefined },
    others.length > 0
      ? html('details', {}, html('summary', {}, ...heading), fields(others))
      : html('p', {}, ...heading),
    ...[error_code, text, command, message].map((said) => Boolean(said) && quote(said)),
  );
}

const fieldsOf = (payload: Readonly<Record<string, unknown>>): Field[] =>
  Object.entries(payload).flatMap(([key, value]): Field[] =>
    value == null
      ? []
      : [[key.replaceAll('_', ' '), typeof value === 'string' ? value : quote(value)]],
  );
