import type { VNode } from 'preact';
import type { TaskSummary } from '../../../contract/tasks.js';
import { choose, chosen } from '../address.js';
import { ask } from '../bridge/server.js';
import { useReading } from '../bridge/use-reading.js';
import { Failure, Section } from '../parts.js';
import { TaskEntries } from './task-entry.js';
import { chosenFilter, type TaskFilter, TaskFilters } from './task-filters.js';

const PAGE_SIZE = 30;

interface Listing {
  readonly tasks: readonly TaskSummary[];
  readonly hasOlder: boolean;
}

/** The stored tasks, newest first. */
export function TaskList(): VNode {
  const filter = chosenFilter();
  const pages = Math.max(Number(chosen('pages')) || 1, 1);
  const { value, error, isCurrent } = useReading(
    (signal) => listTasks(filter, pages, signal),
    [filter, pages],
    'onChange',
  );
  const hasOlder = value?.hasOlder ?? false;

  return (
    <Section title="Tasks">
      <TaskFilters />
      <Failure error={error} />
      <p class="hint" role="status">
        {value && isCurrent ? describe(value, filter) : 'Waiting for an answer…'}
      </p>
      <TaskEntries tasks={value?.tasks} />
      {/* It stays after the last page, and is never `disabled`, so that it keeps the focus. */}
      {(hasOlder || pages > 1) && (
        <button
          type="button"
          aria-disabled={!hasOlder}
          onClick={() => hasOlder && choose({ pages: String(pages + 1) })}
        >
          {hasOlder ? 'Show older tasks' : 'No older tasks'}
        </button>
      )}
    </Section>
  );
}

function describe({ tasks: { length }, hasOlder }: Listing, filter: TaskFilter): string {
  const isFiltered = Object.values(filter).some(Boolean);
  if (length === 0) return isFiltered ? 'No task matches.' : 'None yet.';
  const noun = `${isFiltered ? 'matching ' : ''}${length === 1 ? 'task' : 'tasks'}`;
  return `${hasOlder ? 'The newest ' : ''}${length} ${noun}`;
}

async function listTasks(filter: TaskFilter, pages: number, signal: AbortSignal): Promise<Listing> {
  const tasks: TaskSummary[] = [];
  let cursor: string | undefined;
  for (let read = 0; read < pages; read += 1) {
    const page = await ask('task.list', { ...filter, cursor, limit: PAGE_SIZE }, signal);
    tasks.push(...page.tasks);
    cursor = page.next_cursor ?? undefined;
    if (cursor === undefined) break;
  }
  return { tasks, hasOlder: cursor !== undefined };
}
