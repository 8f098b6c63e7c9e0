import type { VNode } from 'preact';
import type { ActorReport } from '../../../contract/inspection.js';
import { childrenOf, useBridge } from '../bridge/watch.js';
import { actorName, shortId } from '../format.js';
import { Badge, Hint, Line, Section } from '../parts.js';

/** The supervisor and its children: the live ones, and then those that ended last. */
export function ActorList(): VNode {
  const { inspection } = useBridge();
  const children = childrenOf(inspection).toSorted(
    (a, b) =>
      Number(b.live) - Number(a.live) || (b.started_at ?? '').localeCompare(a.started_at ?? ''),
  );
  return (
    <Section title="Actors">
      {!inspection && <Hint>They appear here once the Bridge answers.</Hint>}
      {inspection?.takeover_path && (
        <a href="#takeover">
          takeover <small>{inspection.takeover_path.at(-1)}</small>
        </a>
      )}
      {inspection && (
        <a href="#supervisor">
          supervisor <small>{inspection.path.at(-1)}</small>
        </a>
      )}
      <ul class="tree">
        {children.map((child) => (
          <Child key={`${child.machine}/${child.id}`} child={child} />
        ))}
      </ul>
    </Section>
  );
}

function Child({ child }: { child: ActorReport }): VNode {
  const { machine, id, runtime, subject, outcome, path } = child;
  const state = path.at(-1)?.split('.').slice(-2).join('.') ?? 'new';
  const isStopped = !child.live && state !== 'done';
  return (
    <li>
      <a href={`#${machine}/${id}`}>
        {actorName(child)} <code>{shortId(id)}</code>
        <small>
          {outcome ? <Badge status={outcome} /> : <span>{isStopped ? 'stopped' : state}</span>}
          <Line text={runtime ?? subject ?? ''} />
        </small>
      </a>
    </li>
  );
}
