import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { TaskSummary } from '../../../contract/tasks.js';
import type { Drawing } from '../../charts/drawing.js';
import type { Place } from '../bridge/place.js';
import { ask, post } from '../bridge/server.js';
import { useReading } from '../bridge/use-reading.js';
import { childrenOf, useBridge } from '../bridge/watch.js';
import { pathMarksOf } from '../chart/path-marks.js';
import { LastState, Path, standingOf } from '../chart/progress.js';
import { WithChart } from '../chart/with-chart.js';
import { shortId } from '../format.js';
import { TaskEntries } from '../overview/task-entry.js';
import { Failure, Hint, Line } from '../parts.js';
import { Facts } from './facts.js';
import { Panel } from './panel.js';
import { type LoadedTask, readTask } from './read-task.js';
import { Timeline } from './timeline.js';

/** The one task whose id starts as the address says, or else why there is not one. */
export function TaskView({ drawing, typedId }: { drawing: Drawing; typedId: string }): VNode {
  const id_prefix = `agt_${typedId.toLowerCase().replace(/^agt_/, '')}`;
  const { value, error } = useReading(
    async (signal) => (await ask('task.list', { id_prefix }, signal)).tasks,
    [],
    'onChange',
  );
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
        <TaskEntries tasks={value} />
      </div>
    </div>
  );
}

function OneTask({ drawing, summary }: { drawing: Drawing; summary: TaskSummary }): VNode {
  const { task_id: id, title } = summary;
  const { inspection, trouble } = useBridge();
  const actors = childrenOf(inspection).filter((child) => child.id === id);
  const hasRecovery = actors.some(({ machine }) => machine === 'recovery');
  const [presses, setPresses] = useState(0);
  const { value, error } = useReading<LoadedTask>(
    (signal, last) => readTask(id, last?.events ?? [], signal),
    [id, presses],
    'always',
  );
  const place: Place = {
    ask,
    press: (press) =>
      post<Record<string, unknown>>('press', press).finally(() => setPresses(presses + 1)),
  };
  const { task, path = [], events = [], isLive = true } = value ?? {};
  const standing = standingOf(drawing, path, { isLive, isInReach: !trouble });

  return (
    <WithChart
      title={<Line text={title ?? `Task ${shortId(id)}`} />}
      drawing={drawing}
      marks={pathMarksOf(drawing.edges, path, task)}
      standing={standing}
      rest={task && <Timeline events={events} />}
    >
      <Failure error={error} />
      {task && (
        <>
          <Panel task={task} place={place} />
          <Facts task={task} hasRecovery={hasRecovery} />
          <LastState drawing={drawing} path={path} standing={standing} />
          <Path path={path} />
        </>
      )}
    </WithChart>
  );
}
