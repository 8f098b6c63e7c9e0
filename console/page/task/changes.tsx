import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ChangeSummary, TaskDiff } from '../../../contract/changes.js';
import type { TaskView } from '../../../contract/tasks.js';
import type { Place } from '../bridge/place.js';
import { useReading } from '../bridge/use-reading.js';
import { count, inWords } from '../format.js';
import { Badge, Failure, Hint, Line, Section } from '../parts.js';
import { Patch } from './patch.js';

/** A task's diff. That of a live task costs the Bridge a walk of the folder, so it waits to be asked. */
export function Changes({ task, place }: { task: TaskView; place: Place }): VNode {
  const isLive = task.completed_at === null;
  const whereabouts = whereaboutsOf(task);
  const [looks, setLooks] = useState(0);
  return (
    <Section title="Changes">
      {whereabouts && <Hint>{whereabouts}</Hint>}
      {isLive && (
        <button type="button" onClick={() => setLooks(looks + 1)}>
          {looks === 0 ? 'Show the changes so far' : 'Look again'}
        </button>
      )}
      {(!isLive || looks > 0) && (
        <Diff key={isLive ? looks : task.updated_at} id={task.task_id} place={place} />
      )}
    </Section>
  );
}

/** The diff is always what the task did. This says what has become of that since. */
function whereaboutsOf({ isolated, applied, discarded, undo }: TaskView): string | undefined {
  if (applied) return 'These have been applied to the workdir.';
  if (isolated) return `These were made in its private copy${discarded ? ', now discarded' : ''}.`;
  return undo?.state && `These have been ${inWords(undo.state)}.`;
}

function Diff({ id, place }: { id: string; place: Place }): VNode {
  const [offset, setOffset] = useState(0);
  const { value, error } = useReading<TaskDiff>(
    async (signal, last) => {
      const page = await place.ask('task.diff', { task_id: id, offset }, signal);
      return { ...page, diff: (last?.diff ?? '') + page.diff };
    },
    [offset],
    'never',
  );
  const next = value?.next_offset ?? null;
  return (
    <>
      {value ? <Summary changes={value} /> : !error && <Hint>Comparing…</Hint>}
      {value?.diff && <Patch text={value.diff} />}
      <Failure error={error} />
      {(next !== null || offset > 0) && (
        <button
          type="button"
          aria-disabled={next === null}
          onClick={() => next !== null && setOffset(next)}
        >
          {next === null ? 'That is the whole diff' : 'Show more of the diff'}
        </button>
      )}
    </>
  );
}

/** What a diff or the reply to a press says of files. That of a discard has only a note. */
export function Summary({ changes }: { changes: Partial<ChangeSummary> }): VNode {
  const { files, hidden_files: hidden, not_covered: gaps = [] } = changes;
  const isWhole = changes.complete !== false && gaps.length === 0;
  return (
    <>
      {files?.length === 0 && isWhole && !hidden && <Hint>No file was changed.</Hint>}
      <ul>
        {files?.map(({ path, change }) => (
          <li>
            <Badge status={change} /> <Line text={path} />
          </li>
        ))}
      </ul>
      {changes.files_truncated && <Hint>More files changed than are listed here.</Hint>}
      {hidden !== undefined && <Hint>Changed files that the filters hide: {count(hidden)}.</Hint>}
      {!isWhole && (
        <div class="warning">
          <strong>Not covered</strong>
          {gaps.map((gap) => (
            <p>
              <Line text={gap} />
            </p>
          ))}
        </div>
      )}
      {changes.note && (
        <Hint>
          <Line text={changes.note} />
        </Hint>
      )}
    </>
  );
}
