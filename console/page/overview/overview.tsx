import type { VNode } from 'preact';
import type { TaskSummary } from '../../../contract/tasks.js';
import { LogOut } from '../login.js';
import { Section } from '../parts.js';
import { ActorList } from './actor-list.js';
import { Link } from './link.js';
import { NeedsYou } from './needs-you.js';
import { TaskList } from './task-list.js';

interface Props {
  readonly machines: readonly string[];
  readonly openTask: TaskSummary | undefined;
}

/** Links to every view. */
export const Overview = ({ machines, openTask }: Props): VNode => (
  <div class="overview">
    <div>
      <NeedsYou />
      <TaskList openTask={openTask} />
    </div>
    <div>
      <ActorList />
      <Section title="Charts and test paths" class="machines">
        <ul>
          {machines.map((name) => (
            <li key={name}>
              <Link href={`#chart/${name}`}>{name}</Link>
            </li>
          ))}
        </ul>
      </Section>
      <LogOut />
    </div>
  </div>
);
