import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { TaskView } from '../../../contract/tasks.js';
import type { Place } from '../bridge/place.js';
import { useReading } from '../bridge/use-reading.js';
import { count } from '../format.js';
import { beginningOf, Excerpt, Failure, Quote, Section } from '../parts.js';
import { type ResultText, readResult } from './read-result.js';

/** An agent's answer, or the last words of one that did not succeed. */
export function Result({ task, place }: { task: TaskView; place: Place }): VNode | null {
  const { final_response: answer, partial_response: lastWords } = task;
  const text = answer ?? lastWords;
  if (!text) return null;
  return (
    <Section title={answer ? 'Result' : 'Last words'} class="said">
      {task.final_response_truncated ? (
        <Spooled task={task} place={place} />
      ) : (
        <Excerpt text={text} />
      )}
    </Section>
  );
}

/** The task's view holds only the beginning of such an answer. */
function Spooled({ task, place }: { task: TaskView; place: Place }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { value, error } = useReading<ResultText | undefined>(
    async (signal, last) => (isOpen ? readResult(place, task.task_id, last, signal) : last),
    [isOpen],
    'never',
  );
  const whole = isOpen ? value?.text : undefined;
  const size = count(task.result?.size_bytes ?? 0);
  return (
    <>
      <p class="hint" role="status">
        {whole ? `All ${size} bytes.` : `This is only the beginning of ${size} bytes.`}
      </p>
      <button type="button" onClick={() => setOpen(!isOpen)}>
        {isOpen ? 'Show only the beginning' : 'Show the whole answer'}
      </button>
      <Failure error={error} />
      <Quote text={whole ?? `${beginningOf(task.final_response ?? '')}…`} />
    </>
  );
}
