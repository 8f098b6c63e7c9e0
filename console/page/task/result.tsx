import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { MethodResult } from '../../../contract/methods.js';
import type { TaskView } from '../../../contract/tasks.js';
import type { Place } from '../bridge/place.js';
import { useReading } from '../bridge/use-reading.js';
import { count } from '../format.js';
import { beginningOf, Excerpt, Failure, Hint, Quote, Section } from '../parts.js';

interface Props {
  readonly task: TaskView;
  readonly place: Place;
}

/** An agent's answer, or the last words of one that did not succeed. */
export function Result({ task, place }: Props): VNode | null {
  const text = task.final_response ?? task.partial_response;
  if (!text) return null;
  const size = count(task.result?.size_bytes ?? 0);
  const hints = [`This is only the beginning of ${size} bytes.`, `All ${size} bytes.`] as const;
  return (
    <Section title={task.final_response ? 'Result' : 'Last words'}>
      {task.final_response_truncated ? (
        <Stored task={task} place={place} part={`${beginningOf(text)}…`} hints={hints} />
      ) : (
        <Excerpt text={text} />
      )}
    </Section>
  );
}

const OUTPUT_HINTS = [
  'This is only its end.',
  'This is all that was kept. Of more than 8 MiB, the middle is left out.',
] as const;

/** What a command has printed. */
export function Output({ task, place }: Props): VNode {
  const end = (task.output ?? '').split('\n').slice(-30).join('\n');
  const isCut = task.output_truncated || end !== task.output;
  return (
    <Section title="Output">
      <Stored task={task} place={place} part={end} hints={isCut ? OUTPUT_HINTS : undefined} />
    </Section>
  );
}

interface StoredProps extends Props {
  readonly part: string;
  /** Absent if `part` is all that there is. */
  readonly hints: readonly [forPart: string, forWhole: string] | undefined;
}

/** A part of the text that the Bridge keeps for a task, or on request all of it. */
function Stored({ task, place, part, hints }: StoredProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const isRunning = task.completed_at === null;
  const [unfinishedAt, setUnfinishedAt] = useState(0);
  const { value: stored, error } = useReading<MethodResult<'task.result.read'> | undefined>(
    async (signal, last) => {
      if (!isOpen) return last;
      const params = { task_id: task.task_id, offset_bytes: last?.next_offset_bytes };
      const next = await place.ask('task.result.read', params, signal);
      return { ...next, text: (last?.text ?? '') + next.text };
    },
    [isOpen, isRunning, unfinishedAt],
    isRunning ? 'always' : 'never',
  );
  // Each reply is shown as it comes, and leads to the next read until the end is reached.
  useEffect(() => {
    if (stored?.eof === false) setUnfinishedAt(stored.next_offset_bytes);
  }, [stored]);
  const text = (isOpen && stored?.text) || part;

  // New text would take the place of the old, and of a selection in it.
  const element = useRef<HTMLDivElement>(null);
  const shown = useRef(text);
  const selection = getSelection();
  const isSelected = selection?.type === 'Range' && element.current?.contains(selection.anchorNode);
  if (!isSelected) shown.current = text;

  return (
    <>
      {hints && (
        <>
          <p class="hint" role="status">
            {isOpen && !stored?.eof ? 'Loading the rest…' : hints[isOpen ? 1 : 0]}
          </p>
          <button type="button" onClick={() => setOpen(!isOpen)}>
            {isOpen ? 'Show less' : 'Show all'}
          </button>
        </>
      )}
      <Failure error={error} />
      <div ref={element}>{shown.current ? <Quote text={shown.current} /> : <Hint>None.</Hint>}</div>
      {shown.current !== text && <Hint>It is held still while you have some of it selected.</Hint>}
    </>
  );
}
