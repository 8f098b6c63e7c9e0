import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TaskEvent } from '../../../contract/tasks.js';
import { localTime } from '../format.js';
import { Badge, Excerpt, Fields, fieldsOf, Line, Quote, Section } from '../parts.js';

export function Timeline({ events }: { events: readonly TaskEvent[] }): VNode {
  // Memoised, since there may be ten thousand events and the page renders each second.
  const entries = useMemo(() => {
    const denied = findDenied(events);
    return events.map((event) => (
      <Entry key={event.event_id} event={event} isDenied={denied.has(event)} />
    ));
  }, [events]);
  return (
    <Section title="Timeline" class="timeline">
      <ol>{entries}</ol>
    </Section>
  );
}

/** An agent reports the start and end of a denied command too. Of answers, only a denial has a `command`. */
function findDenied(events: readonly TaskEvent[]): Set<TaskEvent> {
  const denied = new Set<TaskEvent>();
  const openCommands = new Map<unknown, TaskEvent>();
  for (const event of events) {
    const { command } = event.payload;
    const start = openCommands.get(command);
    if (command && event.event_type.endsWith('.started')) openCommands.set(command, event);
    if (start && event.event_type === 'approval.resolved') denied.add(start);
    if (!event.event_type.endsWith('.completed')) continue;
    if (start && denied.has(start)) denied.add(event);
    openCommands.delete(command);
  }
  return denied;
}

const VERDICTS: Readonly<Record<string, string>> = {
  approve_once: 'Approved',
  approve_session: 'Approved for the session',
  deny: 'Denied',
  cancel_task: 'Denied',
};

const Entry = ({ event, isDenied }: { event: TaskEvent; isDenied: boolean }): VNode =>
  useMemo(() => describe(event, isDenied), [event, isDenied]);

function describe(event: TaskEvent, isDenied: boolean): VNode {
  const { created_at: time, event_type: type, payload } = event;
  const { text, command, message, error_code, ...rest } = payload;
  const isAnswer = type === 'approval.resolved';
  const verdict = isAnswer ? VERDICTS[String(rest.decision)] : isDenied && 'Denied: it did not run';
  const others = fieldsOf(rest);
  const heading = (
    <>
      <time dateTime={time}>{localTime(time).slice(-'00:00:00'.length)}</time>
      {verdict ? <Badge status={verdict} /> : <code>{type}</code>}{' '}
      {rest.by === 'owner' && 'by the owner'}
      {typeof rest.type === 'string' && <Line text={rest.type} />}
    </>
  );
  return (
    <li class={/error|failed|interrupted|expired/.test(type) ? 'trouble' : undefined}>
      {others.length > 0 ? (
        <details>
          <summary>{heading}</summary>
          <Fields of={others} />
        </details>
      ) : (
        <p>{heading}</p>
      )}
      {[error_code, command].flatMap(asText).map((said) => (
        <Quote text={said} />
      ))}
      {[text, message, isAnswer && rest.reason].flatMap(asText).map((said) => (
        <Excerpt text={said} />
      ))}
      {rest.truncated === true && <p class="hint">The Bridge kept only a part of this event.</p>}
    </li>
  );
}

const asText = (value: unknown): string[] =>
  value ? [typeof value === 'string' ? value : JSON.stringify(value, undefined, 2)] : [];
