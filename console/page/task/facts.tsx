import type { VNode } from 'preact';
import type { UndoView } from '../../../contract/changes.js';
import type { TaskView } from '../../../contract/tasks.js';
import { count, localTime, shortId } from '../format.js';
import { Badge, Excerpt, Fields, Line, Section } from '../parts.js';
import { CopyBadges } from './copy-badges.js';

export function Facts({ task, hasRecovery }: { task: TaskView; hasRecovery: boolean }): VNode {
  const { usage, relative_cwd: folder, continue_from_task_id: earlier, completed_at: end } = task;
  const after = task.after_task_id;
  const isCommand = task.output !== undefined;
  const unnamedModel = earlier ? "its session's last one" : "the agent's own default";
  return (
    <>
      <h2>Details</h2>
      <Fields
        of={[
          ['Status', <Badge status={task.status} />],
          ['Exit code', task.exit_code?.toString()],
          ['Id', <code>{task.task_id}</code>],
          ['Runtime', task.runtime],
          ['Model', !isCommand && (task.requested_model ?? unnamedModel)],
          ['Effort', task.requested_effort],
          ['Workdir', `${task.workdir_alias}${folder && `/${folder}`} (${task.profile})`],
          ['Private copy', task.isolated && <CopyBadges task={task} />],
          ['Copy lacks', task.copy_lacks],
          ['Continues', earlier && <a href={`#task/${earlier}`}>{shortId(earlier)}</a>],
          ['After', after && <a href={`#task/${after}`}>{shortId(after)}</a>],
          ['Label', task.correlation_id],
          ['Created', localTime(task.created_at)],
          ['Ended', end && localTime(end)],
          ['Deadline', !end && task.deadline_at && localTime(task.deadline_at)],
          ['Last heard', !end && task.last_activity_at && localTime(task.last_activity_at)],
          ['Tokens', usage && `${count(usage.input_tokens)} in, ${count(usage.output_tokens)} out`],
          [end ? 'Undo' : 'Undo so far', task.undo && describeUndo(task.undo)],
          ['Cleanup', hasRecovery && <a href={`#recovery/${task.task_id}`}>by a recovery actor</a>],
        ]}
      />
      {task.prompt && (
        <Section title="Prompt">
          <Excerpt text={task.prompt} />
        </Section>
      )}
    </>
  );
}

const describeUndo = ({ coverage, reason, state }: UndoView): VNode => (
  <>
    <Badge status={coverage} /> {state && <Badge status={state} />}{' '}
    {reason && <Line text={reason} />}
  </>
);
