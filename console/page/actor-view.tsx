import type { VNode } from 'preact';
import type { ActorReport, Inspection } from '../../contract/inspection.js';
import type { Drawing } from '../charts/drawing.js';
import { childrenOf, useBridge } from './bridge/watch.js';
import { pathMarksOf } from './chart/path-marks.js';
import { LastState, Path, standingOf } from './chart/progress.js';
import { WithChart } from './chart/with-chart.js';
import { actorName, capitalised, localTime, shortId } from './format.js';
import { Badge, Fields, Hint, Quote, Section } from './parts.js';

/** Any actor but a task. These are stored nowhere, so they are known only while the Bridge runs. */
export function ActorView({ drawing, id }: { drawing: Drawing; id: string }): VNode {
  const { inspection, trouble } = useBridge();
  const actor = inspection && findActor(inspection, drawing.name, id);
  const [taskId] = /agt_\w+/.exec(`${id} ${actor?.subject}`) ?? [];
  const path = actor?.path ?? [];
  const standing = standingOf(drawing, path, { isLive: actor?.live ?? false, isInReach: !trouble });

  return (
    <WithChart
      title={
        <>
          {capitalised(actor ? actorName(actor) : drawing.name)} <code>{shortId(id)}</code>
        </>
      }
      drawing={drawing}
      marks={pathMarksOf(drawing.edges, path)}
      standing={standing}
    >
      {inspection && !actor && <Hint>The Bridge has no such {drawing.name}, or not any more.</Hint>}
      {actor && (
        <>
          <Fields
            of={[
              ['Outcome', actor.outcome && <Badge status={actor.outcome} />],
              ['Runtime', actor.runtime],
              ['Subject', actor.subject],
              ['Task', taskId && <a href={`#task/${taskId}`}>{shortId(taskId)}</a>],
              ['Started', actor.started_at && localTime(actor.started_at)],
              ['Process', String(inspection.pid)],
            ]}
          />
          {actor.error && (
            <Section title="Error" class="error">
              <Quote text={actor.error} />
            </Section>
          )}
          <LastState drawing={drawing} path={path} standing={standing} />
          <Path path={path} />
        </>
      )}
    </WithChart>
  );
}

function findActor(inspection: Inspection, machine: string, id: string): ActorReport | undefined {
  const path = new Map([
    ['supervisor', inspection.path],
    ['takeover', inspection.takeover_path],
  ]).get(machine);
  if (path) return { id, machine, path, live: true };
  return childrenOf(inspection).find((child) => child.machine === machine && child.id === id);
}
