import type { VNode } from 'preact';
import type { TaskSummary } from '../../../contract/tasks.js';
import type { Drawing } from '../../charts/drawing.js';
import { type Reading, useReading } from '../bridge/use-reading.js';
import { childrenOf, useBridge } from '../bridge/watch.js';
import { pathMarksOf } from '../chart/path-marks.js';
import { LastState, Path, standingOf } from '../chart/progress.js';
import { WithChart } from '../chart/with-chart.js';
import { shortId } from '../format.js';
import { TaskEntry } from '../overview/task-entry.js';
import { Failure, Hint, Line } from '../parts.js';
import { Changes } from './changes.js';
import { Facts } from './facts.js';
import { Output } from './output.js';
import { type LoadedTask, readTask } from './read-task.js';
import { Request } from './request.js';
import { Result } from './result.js';
import { Timeline } from './timeline.js';

interface Props {
  readonly drawing: Drawing;
  readonly typedId: string;
  readonly matches: Reading<readonly TaskSummary[]>;
}

/** The one task whose id starts as the address says, or else why there is not one. */
export function TaskView({ drawing, typedId, matches: { value, error } }: Props): VNode {
  const [first, second] = value ?? [];
  if (first && !second) return <OneTask key={first.task_id} drawing={drawing} summary={first} />;
  return (
    <div class="details overview">
      <div>
        <h1>
          Task <code>{typedId}</code>
        </h1>
        <Failure error={error} />
        {value && !first && (
          <Hint>
            No task has that id. It may be mistyped, or the task may have passed its retention time.
          </Hint>
        )}
        {second && <Hint>The ids of several tasks start so. Choose one, or type more of it.</Hint>}
        {value?.map((task) => (
          <TaskEntry key={task.task_id} task={task} isOpen={false} />
        ))}
      </div>
    </div>
  );
}

function OneTask({ drawing, summary }: { drawing: Drawing; summary: TaskSummary }): VNode {
  const { task_id: id, title } = summary;
  const { inspection, trouble } = useBridge();
  const actors = childrenOf(inspection).filter((child) => child.id === id);
  const hasActor = actors.some(({ machine }) => machine === 'task');
  const hasRecovery = actors.some(({ machine }) => machine === 'recovery');
  const { value, error } = useReading<LoadedTask>(
    (signal, last) => readTask(id, last?.events ?? [], signal),
    [id],
    hasActor ? 'always' : 'onChange',
  );
  const { task, path = [], events = [], isLive = true } = value ?? {};
  const standing = standingOf(drawing, path, { isLive, isInReach: !trouble });

  return (
    <WithChart
      title={<Line text={title ?? `Task ${shortId(id)}`} />}
      drawing={drawing}
      marks={pathMarksOf(drawing.edges, path, task)}
      standing={standing}
      rest={
        task && (
          <>
            {task.undo && <Changes task={task} isLive={hasActor} />}
            <Timeline events={events} />
          </>
        )
      }
    >
      <Failure error={error} />
      {task && (
        <>
          {task.pending_request && <Request request={task.pending_request} />}
          <Facts task={task} hasRecovery={hasRecovery} />
          {task.output === undefined ? <Result task={task} /> : <Output task={task} />}
          <LastState drawing={drawing} path={path} standing={standing} />
          <Path path={path} />
        </>
      )}
    </WithChart>
  );
}
