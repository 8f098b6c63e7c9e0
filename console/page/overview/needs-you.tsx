import type { VNode } from 'preact';
import type { TaskSummary } from '../../../contract/tasks.js';
import { ask } from '../bridge/server.js';
import { useReading } from '../bridge/use-reading.js';
import { Hint, Section } from '../parts.js';
import { hasWorkToApply } from '../task/offers.js';
import { TaskEntries } from './task-entry.js';

/** The tasks that wait for an answer, and then the recent ones whose work waits in a private copy. */
export function NeedsYou(): VNode {
  const { value: tasks } = useReading(findTasks, [], 'onChange');
  return (
    <Section title="Needs you">
      {tasks?.length === 0 && <Hint>Nothing.</Hint>}
      <TaskEntries tasks={tasks} />
    </Section>
  );
}

async function findTasks(signal: AbortSignal): Promise<TaskSummary[]> {
  const pages = await Promise.all(
    (['waiting_for_approval', 'waiting_for_question', 'succeeded'] as const).map((status) =>
      ask('task.list', { status, limit: 100 }, signal),
    ),
  );
  return pages
    .flatMap(({ tasks }) => tasks)
    .filter((task) => task.completed_at === null || (hasWorkToApply(task) && !task.in_copy_of));
}
