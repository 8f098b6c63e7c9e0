import type { VNode } from 'preact';
import { LogOut } from '../login.js';
import { Section } from '../parts.js';
import { ActorList } from './actor-list.js';
import { NeedsYou } from './needs-you.js';
import { TaskList } from './task-list.js';

/** Links to every view. */
export const Overview = ({ machines }: { machines: readonly string[] }): VNode => (
  <div class="overview">
    <div>
      <h1 class="unseen">Overview</h1>
      <NeedsYou />
      <TaskList />
    </div>
    <div>
      <ActorList />
      <Section title="Charts and test paths" class="machines">
        <ul>
          {machines.map((name) => (
            <li key={name}>
              <a href={`#chart/${name}`}>{name}</a>
            </li>
          ))}
        </ul>
      </Section>
      <LogOut />
    </div>
  </div>
);
