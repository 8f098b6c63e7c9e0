import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { TaskView } from '../../../contract/tasks.js';
import type { Place } from '../bridge/place.js';
import { useReading } from '../bridge/use-reading.js';
import { Failure, Hint, Quote, Section } from '../parts.js';
import { type ResultText, readResult } from './read-result.js';

const SHOWN_LINES = 30;
const ALL_KEPT = 'This is all that was kept. Of more than 8 MiB, the middle is left out.';

/** What a command has printed: its end, or on request all of it. */
export function Output({ task, place }: { task: TaskView; place: Place }): VNode {
  const [isOpen, setOpen] = useState(false);
  const isRunning = task.completed_at === null;
  const { value, error } = useReading<ResultText | undefined>(
    async (signal, last) => (isOpen ? readResult(place, task.task_id, last, signal) : undefined),
    [isOpen, isRunning],
    isRunning ? 'always' : 'never',
  );
  const end = (task.output ?? '').split('\n').slice(-SHOWN_LINES).join('\n');
  const whole = isOpen ? value?.text : undefined;
  const text = whole ?? end;

  // New text would take the place of the old, and of a selection in it.
  const element = useRef<HTMLDivElement>(null);
  const shown = useRef(text);
  const selection = getSelection();
  const isSelected = selection?.type === 'Range' && element.current?.contains(selection.anchorNode);
  if (!isSelected) shown.current = text;

  return (
    <Section title="Output" class="said">
      {(task.output_truncated || end !== task.output) && (
        <>
          <p class="hint" role="status">
            {whole ? ALL_KEPT : 'This is only its end.'}
          </p>
          <button type="button" onClick={() => setOpen(!isOpen)}>
            {isOpen ? 'Show only the end' : 'Show the whole output'}
          </button>
        </>
      )}
      <Failure error={error} />
      <div ref={element}>{shown.current ? <Quote text={shown.current} /> : <Hint>None.</Hint>}</div>
      {shown.current !== text && <Hint>It is held still while you have some of it selected.</Hint>}
    </Section>
  );
}
