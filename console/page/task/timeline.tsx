import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TaskEvent } from '../../../contract/tasks.js';
import { localTime } from '../format.js';
import { Excerpt, Fields, fieldsOf, Line, Quote, Section } from '../parts.js';

export function Timeline({ events }: { events: readonly TaskEvent[] }): VNode {
  // Memoised, since there may be ten thousand events and the page renders each second.
  const entries = useMemo(
    () => events.map((event) => <Entry key={event.event_id} event={event} />),
    [events],
  );
  return (
    <Section title="Timeline" class="timeline">
      <ol>{entries}</ol>
    </Section>
  );
}

const Entry = ({ event }: { event: TaskEvent }): VNode => useMemo(() => describe(event), [event]);

function describe({ created_at: time, event_type: type, payload }: TaskEvent): VNode {
  const { text, command, message, error_code, ...rest } = payload;
  const others = fieldsOf(rest);
  const heading = (
    <>
      <time dateTime={time}>{localTime(time).slice(-'00:00:00'.length)}</time>
      <code>{type}</code> {typeof rest.type === 'string' && <Line text={rest.type} />}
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
      {[text, message].flatMap(asText).map((said) => (
        <Excerpt text={said} />
      ))}
      {rest.truncated === true && <p class="hint">The Bridge kept only a part of this event.</p>}
    </li>
  );
}

const asText = (value: unknown): string[] =>
  value ? [typeof value === 'string' ? value : JSON.stringify(value, undefined, 2)] : [];
