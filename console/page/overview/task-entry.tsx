import type { VNode } from 'preact';
import type { TaskSummary } from '../../../contract/tasks.js';
import { localTime, shortId, timeBetween } from '../format.js';
import { Badge, Line } from '../parts.js';
import { CopyBadges } from '../task/copy-badges.js';

export const TaskEntries = ({
  tasks = [],
}: {
  tasks: readonly TaskSummary[] | undefined;
}): VNode => (
  <ul class="tasks">
    {tasks.map((task) => (
      <li key={task.task_id}>
        <TaskEntry task={task} />
      </li>
    ))}
  </ul>
);

function TaskEntry({ task }: { task: TaskSummary }): VNode {
  const { task_id: id, title, created_at: created, completed_at: completed } = task;
  return (
    <a href={`#task/${id}`}>
      <Line text={title ?? shortId(id)} />
      <small>
        <Badge status={task.status} />
        {task.isolated && <CopyBadges task={task} />}
        {task.error_code && <code>{task.error_code}</code>}
        <span>
          {task.runtime} in {task.isolated && 'a copy of '}
          <Line text={[task.workdir_alias, task.relative_cwd].filter(Boolean).join('/')} />
        </span>
        <time dateTime={created}>{localTime(created)}</time>
        {completed && <span>took {timeBetween(created, completed)}</span>}
        {title !== null && <code>{shortId(id)}</code>}
      </small>
    </a>
  );
}
