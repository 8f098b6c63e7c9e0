import type { VNode } from 'preact';
import type { TaskSummary } from '../../../contract/tasks.js';
import { ask } from '../bridge/server.js';
import { useReading } from '../bridge/use-reading.js';
import { Hint, Section } from '../parts.js';
import { hasWorkToApply } from '../task/offers.js';
import { TaskEntry } from './task-entry.js';

const lastFound: { value?: TaskSummary[] } = {};

/** The tasks that wait for an answer, and then the recent ones whose work waits in a private copy. */
export function NeedsYou(): VNode {
  const { value: tasks } = useReading(findTasks, [], 'onChange', lastFound);
  return (
    <Section title="Needs you" class="tasks">
      {tasks?.length === 0 && <Hint>Nothing.</Hint>}
      <ul>
        {tasks?.map((task) => (
          <li key={task.task_id}>
            <TaskEntry task={task} isOpen={false} />
          </li>
        ))}
      </ul>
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
